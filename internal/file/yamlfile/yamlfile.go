// Package yamlfile decodes YAML from files that anyone may have written.
package yamlfile

import (
	"errors"
	"fmt"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

// maxAliased bounds the values that aliases repeat, which can be exponential in the text.
const maxAliased = 100_000

// Decode reads the one document of text into v, and leaves v alone when there
// is none. Errors begin with the file's name and the line.
func Decode(name string, text []byte, v any) (err error) {
	// The library panics on some tagged values.
	defer func() {
		if recover() != nil {
			err = fmt.Errorf("%s: holds YAML that cannot be read; remove its tags", name)
		}
	}()
	body, err := Parse(name, text)
	if err != nil || body == nil {
		return err
	}
	return located(name, yaml.NodeToValue(body, v))
}

// Parse returns the one document of text, or nil when there is none.
func Parse(name string, text []byte) (ast.Node, error) {
	tokens, line, err := Tokenize(text)
	if err != nil {
		return nil, fmt.Errorf("%s:%d: %w", name, line, err)
	}
	file, err := parser.Parse(tokens, 0)
	if err != nil {
		return nil, located(name, err)
	}
	var body ast.Node
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType || doc.Body.Type() == ast.NullType {
			continue
		}
		if body != nil {
			start := doc.Body.GetToken().Position.Line
			return nil, fmt.Errorf("%s:%d: a second YAML document starts here; keep one in the file", name, start)
		}
		body = doc.Body
	}
	if body == nil {
		return nil, nil
	}
	size := expansion{anchors: map[string]int{}}
	ast.Walk(&size, body)
	if size.aliased > maxAliased {
		return nil, fmt.Errorf("%s: aliases repeat more than the limit of %d values", name, maxAliased)
	}
	ast.Walk(textKeys{}, body)
	return body, nil
}

// textKeys makes every key a string. The library silently skips a whole mapping that has any other.
type textKeys struct{}

func (v textKeys) Visit(node ast.Node) ast.Visitor {
	if pair, ok := node.(*ast.MappingValueNode); ok && !pair.Key.IsMergeKey() && pair.Key.Type() != ast.StringType {
		key := *pair.Key.GetToken()
		key.Value = pair.Key.String()
		pair.Key = ast.String(&key)
	}
	return v
}

func located(name string, err error) error {
	if err == nil {
		return nil
	}
	at, ok := errors.AsType[yaml.Error](err)
	if !ok || at.GetToken() == nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	message := at.GetMessage()
	if _, ok := errors.AsType[*yaml.TypeError](err); ok {
		// The library's words name Go types.
		message = "this value is of the wrong kind for its key"
	}
	return fmt.Errorf("%s:%d: %s", name, at.GetToken().Position.Line, message)
}

// expansion counts a document's values as they would be with its aliases written out.
type expansion struct {
	anchors        map[string]int
	total, aliased int
}

func (e *expansion) Visit(node ast.Node) ast.Visitor {
	switch node := node.(type) {
	case *ast.AnchorNode:
		before := e.total
		ast.Walk(e, node.Value)
		e.anchors[node.Name.GetToken().Value] = min(e.total-before, maxAliased+1)
		return nil
	case *ast.AliasNode:
		size := e.anchors[node.Value.GetToken().Value]
		e.total += size
		e.aliased += size
		return nil
	}
	e.total++
	return e
}
