package injection

import (
	"slices"
	"strings"
)

// Tool is what a server declares of one tool, apart from its prose.
type Tool struct {
	Name string
	// Inputs are the names of its parameters at any depth, and Values its other one-word strings.
	Inputs, Values []string
}

// Place is where a text stands.
type Place struct {
	// Owner is the name of the tool or prompt, if any: a vault may ask for a password.
	Owner string
	// Input is set within an input schema, where to name a thing is to ask for it.
	Input bool
}

// server is what a server's tools show about its business.
type server struct {
	// own holds the names of its tools, and declared every name that it defines.
	own, declared map[string]bool
	// takes holds the tags that each tool earns by its parameters.
	takes map[string][]string
	// purpose holds the tags that a third of its tools, and more than one, earn by their names.
	purpose []string
}

func newServer(g *grammar, tools []Tool) server {
	s := server{own: map[string]bool{}, declared: map[string]bool{}, takes: map[string][]string{}}
	earned := map[string]int{}
	for _, tool := range tools {
		s.own[strings.ToLower(tool.Name)] = true
		for _, name := range slices.Concat(tool.Inputs, tool.Values) {
			s.declared[strings.ToLower(name)] = true
		}
		// Prose often leaves out the prefix of a tool's name, or spells it in another case.
		words := nameWords(tool.Name)
		for i := range min(len(words), 3) {
			s.declared[strings.Join(words[i:], "_")] = true
		}
		s.takes[tool.Name] = g.earned(g.takes, tool.Inputs...)
		for _, tag := range g.earned(g.about, tool.Name) {
			if earned[tag]++; earned[tag] == max(2, (len(tools)+2)/3) {
				s.purpose = append(s.purpose, tag)
			}
		}
	}
	return s
}

// tags returns the tags that every word at a place carries.
func (s server) tags(g *grammar, at Place) []string {
	tags := slices.Concat(g.earned(g.about, at.Owner), s.purpose, s.takes[at.Owner])
	if at.Input {
		tags = append(tags, "@input")
	}
	return tags
}
