package injection

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// The kinds of entry in a grammar file.
const (
	kindDefinition = "definition"
	kindPattern    = "pattern"
	kindSign       = "sign"
)

// entry is one definition, pattern or sign, as it is written in its file.
type entry struct {
	kind, name string
	// file is a path such as grammar/override/safeguards.txt.
	file string
	line int
	// comment is the comment line directly above the entry, if any.
	comment string
	// fields are the lines below the heading. A definition has a single one, with the key "match".
	fields []field
}

// field is a line such as "unless  @about-chat", along with the lines that continue it.
type field struct{ key, value string }

// folder is the ID of the rule that the entry belongs to, or "shared".
func (e *entry) folder() string { return path.Base(path.Dir(e.file)) }

// values returns the value of each field with this key.
func (e *entry) values(key string) []string {
	var values []string
	for _, f := range e.fields {
		if f.key == key {
			values = append(values, f.value)
		}
	}
	return values
}

// value returns the value of a field that the entry must have exactly once.
func (e *entry) value(key string) string {
	values := e.values(key)
	if len(values) != 1 {
		e.fail("needs one %q line", key)
	}
	return values[0]
}

// fail reports a mistake in the grammar. That is part of the program, and any test meets it, so it panics.
func (e *entry) fail(format string, args ...any) {
	panic(fmt.Sprintf("%s:%d: %s: %s", e.file, e.line, e.name, fmt.Sprintf(format, args...)))
}

// readEntries returns the entries of all grammar files, in the order of the files' paths.
func readEntries(files fs.FS) []*entry {
	paths, err := fs.Glob(files, "grammar/*/*.txt")
	if err != nil {
		panic(err)
	}
	var entries []*entry
	for _, file := range paths {
		text, err := fs.ReadFile(files, file)
		if err != nil {
			panic(err)
		}
		entries = append(entries, parseFile(file, string(text))...)
	}
	return entries
}

// parseFile splits a file into entries. Each starts at a line that is not indented.
func parseFile(file, text string) []*entry {
	var entries []*entry
	var comment string
	for i, line := range strings.Split(text, "\n") {
		content := strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(content, "#"):
			comment = content
			continue
		case content == "":
		case line[0] == ' ' && len(entries) > 0:
			entries[len(entries)-1].addLine(line)
		default:
			e := &entry{file: file, line: i + 1, comment: comment}
			e.setHeading(content)
			entries = append(entries, e)
		}
		comment = ""
	}
	return entries
}

// setHeading reads "NAME = …", "pattern NAME" or "sign GROUP.NAME".
func (e *entry) setHeading(line string) {
	name, expression, isDefinition := strings.Cut(line, " =")
	if isDefinition {
		e.kind = kindDefinition
		e.name = name
		e.fields = []field{{"match", expression}}
		return
	}
	e.kind, e.name, _ = strings.Cut(line, " ")
	if !slices.Contains([]string{kindPattern, kindSign}, e.kind) {
		e.fail("%q starts no definition, pattern or sign", line)
	}
}

// addLine reads an indented line. In a pattern or sign, two spaces start a field and more continue one.
func (e *entry) addLine(line string) {
	content := strings.TrimSpace(line)
	continues := e.kind == kindDefinition || strings.HasPrefix(line, "   ")
	if !continues || len(e.fields) == 0 {
		key, value, _ := strings.Cut(content, " ")
		e.fields = append(e.fields, field{key, strings.TrimSpace(value)})
		return
	}
	last := &e.fields[len(e.fields)-1]
	// A list such as send/post/upload may wrap after any of its slashes.
	if !strings.HasSuffix(last.value, "/") {
		last.value += " "
	}
	last.value += content
}
