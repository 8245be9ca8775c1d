// Package catalog knows what the most used MCP servers can reach. The facts are in catalog.txt.
//
// It answers with less and less certainty: Find for a server that is listed, FindCopy for
// what looks like an installed copy of one, and Infer for a server that only has telling names.
package catalog

import (
	_ "embed"
	"strings"
	"sync"

	"github.com/doorman/doorman/registry/manifest"
)

// Section is what several servers have in common.
type Section struct {
	Reach  []manifest.Capability
	Traits Traits
	// ServesFolders is set when a server's plain arguments are the folders that it may touch.
	ServesFolders bool

	unknownReach bool
}

// Server is one maker's server, under whichever of its names. Two pointers to it are equal.
type Server struct {
	*Section
}

// A name is a word of catalog.txt, such as npm:@acme/files.
type name struct{ kind, text string }

type listing struct {
	servers map[name]*Server
	// packages has the names of each ecosystem, in the file's order.
	packages map[string][]string
}

//go:embed catalog.txt
var file string

var listed = sync.OnceValue(func() listing {
	l := listing{servers: map[name]*Server{}, packages: map[string][]string{}}
	var section *Section
	for line := range strings.Lines(file) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		if heading, isHeading := strings.CutPrefix(line, "="); isHeading {
			section = parseSection(heading)
			continue
		}
		server := &Server{Section: section}
		for word := range strings.FieldsSeq(line) {
			kind, text, _ := strings.Cut(word, ":")
			l.packages[kind] = append(l.packages[kind], text)
			if !section.unknownReach {
				l.servers[name{kind, text}] = server
			}
		}
	}
	return l
})

func parseSection(heading string) *Section {
	capabilities, rest, _ := strings.Cut(heading, "/")
	section := new(Section)
	for word := range strings.FieldsSeq(capabilities) {
		section.Reach = append(section.Reach, manifest.Capability(word))
	}
	for word := range strings.FieldsSeq(rest) {
		switch word {
		case "private-data":
			section.Traits |= PrivateData
		case "untrusted-content":
			section.Traits |= UntrustedContent
		case "way-out":
			section.Traits |= WayOut
		case "serves-folders":
			section.ServesFolders = true
		case "unknown-reach":
			section.unknownReach = true
		default:
			panic("catalog.txt: no such trait: " + word)
		}
	}
	return section
}

func lookUp(kind, text string) *Server { return listed().servers[name{kind, text}] }

// Packages returns the listed names of an ecosystem, such as npm.
func Packages(ecosystem string) []string { return listed().packages[ecosystem] }
