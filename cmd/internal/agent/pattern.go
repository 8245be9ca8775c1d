package agent

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
)

// pattern is a case-insensitive search, written as for Python's re.
type pattern struct {
	source string
	*regexp.Regexp
}

// UnmarshalYAML compiles the pattern, so that one that Go refuses is an error with a line.
func (p *pattern) UnmarshalYAML(node ast.Node) error {
	if kind := node.Type(); kind == ast.IntegerType || kind == ast.FloatType {
		// As a number, 007 would become the pattern 7.
		p.source = node.GetToken().Value
	} else if err := yaml.NodeToValue(node, &p.source); err != nil {
		return err
	}
	re, err := compile(p.source)
	if err != nil {
		return &yaml.SyntaxError{Message: err.Error(), Token: node.GetToken()}
	}
	p.Regexp = re
	return nil
}

func compile(source string) (*regexp.Regexp, error) {
	re, err := regexp.Compile("(?i)" + inGoSyntax(source))
	if cause, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, fmt.Errorf("the pattern `%s` does not compile (%s); "+
			"write it in RE2 syntax, which has no lookaround or backreferences", source, cause.Code)
	}
	return re, err
}

// inGoSyntax rewrites what Go would accept but silently read otherwise than Python does.
func inGoSyntax(source string) string {
	var b strings.Builder
	inClass := false
	// firstMember is where the members of the open [...] start. A ] there is a member, and closes nothing.
	firstMember := 0
	for i := 0; i < len(source); i++ {
		part, rest := source[i:i+1], source[i+1:]
		switch {
		case part == `\` && rest != "":
			i++
			part = widenEscape(part+rest[:1], inClass)
		case inClass:
			if part == "]" && i > firstMember {
				inClass = false
			}
		case part == "[":
			inClass = true
			firstMember = i + 1
			if strings.HasPrefix(rest, "^") {
				firstMember++
			}
		case part == "$":
			// Python's $ also matches before a last line break.
			part = `(?:$|\n\z)`
		case part == "{" && lacksLowerBound(rest):
			part = "{0"
		}
		b.WriteString(part)
	}
	return b.String()
}

// lacksLowerBound reports whether the text after a brace makes it {,n}, which to Go is literal text.
func lacksLowerBound(afterBrace string) bool {
	upperBound, hasComma := strings.CutPrefix(afterBrace, ",")
	return hasComma && strings.HasPrefix(strings.TrimLeft(upperBound, "0123456789"), "}")
}

// widenEscape makes \s, \w, \d and their opposites know all of Unicode, or a no-break space would slip past a forbidden phrase.
func widenEscape(escape string, inClass bool) string {
	var members string
	switch escape {
	case `\s`, `\S`:
		members = `\t-\r\x1c-\x1f\x85\pZ`
	case `\w`, `\W`:
		members = `_\pL\pN`
	case `\d`, `\D`:
		members = `\p{Nd}`
	default:
		return escape
	}
	negated := escape == strings.ToUpper(escape)
	switch {
	case negated && inClass:
		return rangesOutside(members)
	case negated:
		return "[^" + members + "]"
	case inClass:
		return members
	}
	return "[" + members + "]"
}

// rangesOutside spells [^members] out, since RE2 cannot put it inside another class.
func rangesOutside(members string) string {
	// The members are our own, and parse.
	class, _ := syntax.Parse("[^"+members+"]", syntax.Perl|syntax.FoldCase)
	var b strings.Builder
	for bounds := range slices.Chunk(class.Rune, 2) {
		fmt.Fprintf(&b, `\x{%x}-\x{%x}`, bounds[0], bounds[1])
	}
	return b.String()
}

// checkPatterns refuses an item that has no pattern, which would otherwise be a rule that is skipped.
func checkPatterns(file string, patterns ...pattern) error {
	for _, p := range patterns {
		if p.source == "" {
			return fmt.Errorf("%s: an item of a list of patterns is empty, or lacks the key pattern; complete or remove it", file)
		}
	}
	return nil
}
