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
	// Owner is the name of the tool or prompt, if any: a tool called "login" may ask for a password.
	Owner string
	// Input is set within an input schema, where to name a thing is to ask for it.
	Input bool
}

// server is what a server's declarations show about its business.
type server struct {
	grammar *grammar
	// toolNames holds the names of its tools, and declared every other name that it defines, in lower case.
	toolNames, declared map[string]bool
	// inputTags holds, by a tool's name, the tags that its parameters earn it, such as @takes-secrets.
	inputTags map[string][]string
	// commonTags holds the tags that enough tools earn by their names to apply to the whole server.
	commonTags []string
	// placeTags holds earlier results of tags, because a tool has hundreds of texts in two places.
	placeTags map[Place][]string
}

func newServer(g *grammar, tools []Tool) server {
	s := server{
		grammar:    g,
		toolNames:  map[string]bool{},
		declared:   map[string]bool{},
		inputTags:  map[string][]string{},
		commonTags: commonTags(g, tools),
		placeTags:  map[Place][]string{},
	}
	for _, tool := range tools {
		s.toolNames[strings.ToLower(tool.Name)] = true
		s.inputTags[tool.Name] = g.topicTags(g.inputTopics, tool.Inputs...)
		for _, name := range slices.Concat(tool.Inputs, tool.Values, shortNames(tool.Name)) {
			s.declared[strings.ToLower(name)] = true
		}
	}
	return s
}

// shortNames returns what prose may call a tool: gitPushFiles is also git_push_files, push_files and files.
func shortNames(name string) []string {
	const mostDroppedWords = 2
	words := nameWords(name)
	var names []string
	for dropped := range min(len(words), mostDroppedWords+1) {
		names = append(names, strings.Join(words[dropped:], "_"))
	}
	return names
}

// commonTags returns the tags that a third of the tools, and at least two, earn by their names.
func commonTags(g *grammar, tools []Tool) []string {
	enough := max(2, (len(tools)+2)/3)
	counts := map[string]int{}
	var tags []string
	for _, tool := range tools {
		for _, tag := range g.topicTags(g.toolTopics, tool.Name) {
			counts[tag]++
			if counts[tag] == enough {
				tags = append(tags, tag)
			}
		}
	}
	return tags
}

// tags returns the tags that every word at a place carries.
func (s server) tags(at Place) []string {
	if tags, ok := s.placeTags[at]; ok {
		return tags
	}
	ownerTags := s.grammar.topicTags(s.grammar.toolTopics, at.Owner)
	tags := slices.Concat(ownerTags, s.commonTags, s.inputTags[at.Owner])
	if at.Input {
		tags = append(tags, "@input")
	}
	s.placeTags[at] = tags
	return tags
}
