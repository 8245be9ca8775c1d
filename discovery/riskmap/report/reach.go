package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/manifest"
)

const (
	unknownReach = "unknown"
	noReach      = "nothing outside itself"
	inferredMark = " (inferred)"
)

func capabilityWords(capabilities []manifest.Capability) []string {
	var words []string
	for _, c := range capabilities {
		words = append(words, strings.ReplaceAll(string(c), "-", " "))
	}
	return words
}

// certainReach names what is certainly reached. It ends in unknownReach if there may be more, and no guess says so.
func certainReach(r risk.Reach) []string {
	words := capabilityWords(r.Capabilities)
	if r.Known || len(r.Inferred) > 0 {
		return words
	}
	return append(words, unknownReach)
}

// reachWords names each kind of thing reached, the guesses last.
func reachWords(r risk.Reach) []string {
	words := certainReach(r)
	for _, word := range capabilityWords(r.Inferred) {
		words = append(words, word+inferredMark)
	}
	return words
}

func reachText(r risk.Reach) string {
	words := reachWords(r)
	if last := len(words) - 1; last > 0 && words[last] == unknownReach {
		words[last] = "the rest unknown"
	}
	return cmp.Or(strings.Join(words, ", "), noReach)
}

func rootText(root risk.Root, limit int) string {
	if len(root.Sensitive) == 0 {
		return root.Path
	}
	text := root.Path + " holds " + listed(root.Sensitive, limit)
	if root.Partial {
		text += " (searched in part)"
	}
	return text
}

// rootUsers names the clients that give a server a root, unless all its definitions do.
func rootUsers(g riskmap.Group, root risk.Root) string {
	var users []string
	for _, s := range g.Servers {
		if slices.ContainsFunc(s.Reach.Roots, func(own risk.Root) bool { return own.Path == root.Path }) {
			users = append(users, circumstances(s))
		}
	}
	if len(users) == len(g.Servers) {
		return ""
	}
	return " (in " + strings.Join(registry.Union(users), "; ") + ")"
}
