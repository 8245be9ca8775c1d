package clients

import (
	"path"
	"slices"
	"strings"
	"sync"
)

// Pattern is the tail of a path that marks a config wherever it lies.
type Pattern struct {
	Place
	Names []string
	// InHome is set when the tail starts at a home folder and not at a project.
	InHome bool
}

type patternIndex struct {
	inProject []Pattern
	// byLast is keyed by a pattern's last name, or by its extension when that name has a *.
	byLast map[string][]Pattern
}

var patterns = sync.OnceValue(func() patternIndex {
	index := patternIndex{byLast: map[string][]Pattern{}}
	for _, c := range All() {
		for _, place := range c.Places {
			for _, spelling := range spellings(place.Path, nil) {
				base, names := split(spelling)
				for _, prefix := range prefixes(base) {
					p := Pattern{Place: place, Names: slices.Concat(prefix, names), InHome: base != "."}
					if !p.InHome {
						index.inProject = append(index.inProject, p)
					}
					last := names[len(names)-1]
					if strings.Contains(last, "*") {
						last = "*" + path.Ext(last)
					}
					index.byLast[last] = append(index.byLast[last], p)
				}
			}
		}
	}
	return index
})

// prefixes returns where a base lies in a project or a home folder, on any system.
func prefixes(base string) [][]string {
	switch base {
	case ".", "~":
		return [][]string{nil}
	case "APP":
		return [][]string{{".config"}, {"Library", "Application Support"}, {"AppData", "Roaming"}}
	case "CFG", "LINUX":
		return [][]string{{".config"}}
	case "ROAMING":
		return [][]string{{"AppData", "Roaming"}}
	case "LOCAL":
		return [][]string{{"AppData", "Local"}}
	}
	return nil
}

// ProjectPatterns returns every place in a project.
func ProjectPatterns() []Pattern { return patterns().inProject }

// Match returns the place that a slash-separated path is in, and how many of its
// last names the place spans. The longest match wins, and a project's wins a
// tie. With homes, places in a home folder count too, as in a copy of one.
// A walk calls this for every file, so it is quick to say no.
func Match(file string, homes bool) (best Pattern, span int) {
	name := file[strings.LastIndexByte(file, '/')+1:]
	var wildcard string
	switch path.Ext(name) {
	case ".json":
		wildcard = "*.json"
	case ".md":
		wildcard = "*.md"
	case ".toml":
		wildcard = "*.toml"
	case ".yaml":
		wildcard = "*.yaml"
	case ".yml":
		wildcard = "*.yml"
	case ".code-workspace":
		wildcard = "*.code-workspace"
	case ".jsonc", ".crushrc", "":
		wildcard = "" // only whole names have these
	default:
		return Pattern{}, 0
	}
	byLast := patterns().byLast
	for _, candidates := range [][]Pattern{byLast[name], byLast[wildcard]} {
		for i := range candidates {
			p := &candidates[i]
			if p.InHome && !homes {
				continue
			}
			n := matchTail(p.Names, file)
			winsTie := n == span && best.InHome && !p.InHome
			if n > span || winsTie {
				best, span = *p, n
			}
		}
	}
	return best, span
}

// MaxGlobDepth is the most folders that ** stands for.
const MaxGlobDepth = 5

// matchTail returns how many of a path's last names match, or 0.
func matchTail(names []string, file string) int {
	for i, want := range slices.Backward(names) {
		if want == "**" {
			for skipped := 0; skipped <= MaxGlobDepth; skipped++ {
				if n := matchTail(names[:i], file); n > 0 {
					return n + skipped + len(names) - 1 - i
				}
				file = file[:max(strings.LastIndexByte(file, '/'), 0)]
			}
			return 0
		}
		slash := strings.LastIndexByte(file, '/')
		if !MatchName(want, file[slash+1:]) {
			return 0
		}
		file = file[:max(slash, 0)]
	}
	return len(names)
}

// MatchName reports whether a file's name fits a pattern with at most one *.
func MatchName(pattern, name string) bool {
	before, after, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == name
	}
	return name != "" && strings.HasPrefix(name, before) && strings.HasSuffix(name[len(before):], after)
}
