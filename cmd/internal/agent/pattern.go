package agent

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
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
func (p *pattern) UnmarshalYAML(node ast.Node) (err error) {
	if kind := node.Type(); kind == ast.IntegerType || kind == ast.FloatType {
		// As a number, 007 would become the pattern 7.
		p.source = node.GetToken().Value
	} else if err = yaml.NodeToValue(node, &p.source); err != nil {
		return err
	}
	if p.Regexp, err = compile(p.source); err != nil {
		return &yaml.SyntaxError{Message: err.Error(), Token: node.GetToken()}
	}
	return nil
}

func compile(source string) (*regexp.Regexp, error) {
	re, err := regexp.Compile("(?i)" + inGoSyntax(source))
	if cause, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, fmt.Errorf("the pattern `%s` does not compile (%s); write it in RE2 syntax, which has no lookaround or backreferences", source, cause.Code)
	}
	return re, err
}

// inGoSyntax rewrites what Go would accept but silently read otherwise than Python does.
func inGoSyntax(source string) string {
	var b strings.Builder
	class := -1 // where the first member of the open [...] is
	for i := 0; i < len(source); i++ {
		part, rest := source[i:i+1], source[i+1:]
		switch {
		case part == `\` && rest != "":
			i++
			part = unicodeClass(rest[0], class >= 0)
		case class >= 0:
			if part == "]" && i > class {
				class = -1
			}
		case part == "[":
			if class = i + 1; strings.HasPrefix(rest, "^") {
				class++
			}
		case part == "$":
			part = `(?:$|\n\z)`
		case part == "{" && strings.HasPrefix(rest, ",") && strings.HasPrefix(strings.TrimLeft(rest[1:], "0123456789"), "}"):
			part = "{0"
		}
		b.WriteString(part)
	}
	return b.String()
}

// unicodeClass widens \s, \w and \d, or a no-break space would slip past a forbidden phrase.
func unicodeClass(letter byte, inClass bool) string {
	i := strings.IndexByte("swdSWD", letter)
	if i < 0 || inClass && i >= 3 {
		return string([]byte{'\\', letter})
	}
	members := [...]string{`\t-\r\x1c-\x1f\x85\pZ`, `_\pL\pN`, `\p{Nd}`}[i%3]
	switch {
	case inClass:
		return members
	case i >= 3:
		return "[^" + members + "]"
	}
	return "[" + members + "]"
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
