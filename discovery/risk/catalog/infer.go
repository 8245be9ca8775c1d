package catalog

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry/manifest"
)

// Infer guesses a server's reach from whole words of its identity and its name, and from the services that its variables name.
// It returns nil when they tell nothing.
func Infer(subject identity.Subject, variables []string) []manifest.Capability {
	// Some clients name a server by where its source is, as in github.com/acme/notes.
	names := wordsOf(append(ownNames(subject.Identity), path.Base(subject.Name)))
	// In slack-file-upload, Slack says more than "file".
	reach := reachOfWords("service", names)
	if reach == nil {
		reach = reachOfWords("word", names)
	}
	return append(reach, reachOfWords("service", wordsOf(variables))...)
}

func reachOfWords(kind string, words []string) []manifest.Capability {
	var reach []manifest.Capability
	for _, word := range words {
		if server := lookUp(kind, word); server != nil {
			reach = append(reach, server.Reach...)
		}
	}
	return reach
}

// wordsOf also joins neighbours, so that GitHub and home-assistant are found.
func wordsOf(names []string) []string {
	var all []string
	for _, name := range names {
		words := manifest.Words(name)
		all = append(all, words...)
		for i := 1; i < len(words); i++ {
			all = append(all, words[i-1]+words[i])
		}
	}
	return all
}

// ownNames returns the parts of an identity that its maker chose. They leave out where
// it happens to be kept: the vercel of notes.vercel.app, or the github of ~/github/notes.
func ownNames(id identity.Identity) []string {
	switch id.Kind() {
	case identity.Remote:
		_, address, _ := strings.Cut(id.String(), "://")
		_, route, _ := strings.Cut(address, "/")
		suffix, _ := publicsuffix.PublicSuffix(id.Host())
		return []string{strings.TrimSuffix(id.Host(), suffix), route}
	case identity.Package:
		ecosystem, name := id.Package()
		if ecosystem == "npm" {
			return []string{name}
		}
		return []string{path.Base(name)}
	}
	words := id.Words()
	if words == nil {
		return nil
	}
	folder, file := path.Split(words[len(words)-1])
	namesServer := func(part string) bool { return strings.Contains(strings.ToLower(part), "mcp") }
	folders := slices.DeleteFunc(strings.Split(folder, "/"), func(part string) bool { return !namesServer(part) })
	return append(folders, strings.TrimSuffix(file, path.Ext(file)))
}
