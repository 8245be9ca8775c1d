package fix

import (
	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/registry"
)

// Result is what a run changed, or would change. It is the JSON of `doorman fix`.
type Result struct {
	Written bool   `json:"written"`
	Files   []File `json:"files"`
	// Left are the findings of a kind that fix mends, but that it cannot mend here.
	Left []Left `json:"left"`
	// Problems are the configs that could not be read or written, and the look-ups that failed.
	Problems []discovery.Problem `json:"problems"`
}

// File is the changes to one config.
type File struct {
	Path    string   `json:"path"`
	Changes []Change `json:"changes"`
	// Backup is where its earlier content is, once that has been replaced.
	Backup string `json:"backup,omitzero"`
	// Tracked is set when git has the file, and so keeps any secret that leaves it.
	Tracked bool `json:"tracked"`
}

// Kind is a kind of change.
type Kind string

// The kinds.
const (
	Pin    Kind = "pin"
	Secret Kind = "secret"
	Mode   Kind = "mode"
)

// Change is one edit. Was and Is hold only the text that changes, since the rest of its line may be a secret.
type Change struct {
	Kind   Kind   `json:"kind"`
	Line   int    `json:"line,omitzero"`
	Server string `json:"server,omitzero"`
	Was    string `json:"was"`
	Is     string `json:"is"`
	// Note says why a version was chosen, or where a secret was.
	Note string `json:"note"`
	// Variable is the one that now holds a secret.
	Variable string `json:"variable,omitzero"`
}

// Left is a finding that stays.
type Left struct {
	Path   string `json:"path"`
	Line   int    `json:"line"`
	Server string `json:"server"`
	// What is the package, or the place of the secret.
	What   string `json:"what"`
	Reason string `json:"reason"`
}

// Variables returns those that the changed configs refer to.
func (r Result) Variables() []string {
	var names []string
	for _, f := range r.Files {
		names = append(names, f.variables()...)
	}
	return registry.Union(names)
}

func (f File) variables() []string {
	var names []string
	for _, c := range f.Changes {
		if c.Variable != "" {
			names = append(names, c.Variable)
		}
	}
	return names
}
