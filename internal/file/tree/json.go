package tree

import (
	"bytes"
	"errors"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/doorman/doorman/internal/file/textfile"
)

// Keep says whether the member at a path of keys is wanted. Others are stepped
// over without being built, which is what makes a file of many megabytes cheap.
type Keep func(path []string) bool

// JSON parses JSON that may have comments and trailing commas. A nil keep keeps everything.
func JSON(text []byte, keep Keep) (*Node, *Error) {
	return (&jsonParser{text: text, keep: keep}).document()
}

// JSON5 parses JSON5.
func JSON5(text []byte, keep Keep) (*Node, *Error) {
	return (&jsonParser{text: text, keep: keep, json5: true}).document()
}

// CheckJSON finds the faults that JSON does in text of any number of values, and builds no tree.
func CheckJSON(text []byte) *Error {
	_, fault := (&jsonParser{text: text, discard: true}).document()
	return fault
}

type jsonParser struct {
	text  []byte
	json5 bool
	keep  Keep
	// discard drops each value once it is read; values counts those that are held.
	discard bool
	values  int

	at    int
	depth int
	path  []string
	err   *Error
	// breaks is the number of line breaks in text[:counted].
	breaks, counted int
}

func (p *jsonParser) document() (*Node, *Error) {
	var root *Node
	if p.space(); p.at < len(p.text) {
		root = p.value()
	}
	if p.space(); p.at < len(p.text) {
		p.fail("there is more text after the closing bracket")
	}
	if p.err != nil {
		return nil, p.err
	}
	return root, nil
}

func (p *jsonParser) line() int {
	p.breaks += bytes.Count(p.text[p.counted:p.at], []byte{'\n'})
	p.counted = p.at
	return p.breaks + 1
}

// fail records the first error and moves to the end, which ends every loop.
func (p *jsonParser) fail(cause string) {
	if p.at == len(p.text) {
		cause = "the file ends too soon; a closing bracket is missing"
	} else if p.text[p.at] == 0 {
		cause = "it holds a NUL byte; save it as UTF-8"
	}
	p.stop(&Error{Line: p.line(), Cause: "not valid JSON: " + cause})
}

func (p *jsonParser) stop(err *Error) {
	if p.err == nil {
		p.err = err
	}
	p.at = len(p.text)
}

func (p *jsonParser) peek() byte {
	if p.at == len(p.text) {
		return 0
	}
	return p.text[p.at]
}

// space steps over white space and comments.
func (p *jsonParser) space() {
	for p.at < len(p.text) {
		switch c := p.text[p.at]; {
		case c == ' ' || '\t' <= c && c <= '\r':
			p.at++
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeRune(p.text[p.at:])
			if !unicode.IsSpace(r) && r != '\uFEFF' {
				return
			}
			p.at += size
		case c != '/' || !p.comment():
			return
		}
	}
}

func (p *jsonParser) comment() bool {
	switch rest := p.text[p.at:]; {
	case bytes.HasPrefix(rest, []byte("//")):
		end := bytes.IndexAny(rest, "\r\n")
		if end < 0 {
			end = len(rest)
		}
		p.at += end
	case bytes.HasPrefix(rest, []byte("/*")):
		if end := bytes.Index(rest[2:], []byte("*/")); end >= 0 {
			p.at += end + 4
		} else {
			p.fail("a comment is never closed")
		}
	default:
		return false
	}
	return true
}

func (p *jsonParser) quote(c byte) bool { return c == '"' || c == '\'' && p.json5 }

func (p *jsonParser) value() *Node {
	n := &Node{Line: p.line()}
	switch c := p.peek(); {
	case c == '{':
		n.Kind = Object
		p.items(n, '}', p.member)
	case c == '[':
		n.Kind = Array
		p.items(n, ']', p.value)
	case p.quote(c):
		n.Kind, n.Text = String, p.string()
	case c == '#':
		p.fail("a comment must start with //")
	default:
		p.literal(n)
	}
	return n
}

func (p *jsonParser) items(n *Node, closer byte, item func() *Node) {
	if p.depth++; p.depth > textfile.MaxDepth {
		p.stop(tooDeep(p.line()))
		return
	}
	p.at++
	for p.space(); p.peek() != closer && p.err == nil; {
		if next := item(); next != nil && !p.discard {
			n.Items = append(n.Items, next)
			if p.values++; p.values > maxValues {
				p.stop(tooMany(next.Line))
			}
		}
		if p.space(); p.peek() == ',' {
			p.at++
			p.space()
		} else if p.peek() != closer {
			p.fail("a comma or a closing bracket is missing before this")
		}
	}
	p.at = min(p.at+1, len(p.text))
	p.depth--
}

func (p *jsonParser) member() *Node {
	line, key := p.line(), ""
	if p.quote(p.peek()) {
		key = p.string()
	} else if !p.json5 {
		p.fail("expected a key in double quotes")
	} else if key = p.word(); key == "" {
		p.fail("expected a key")
	}
	if p.space(); p.peek() != ':' {
		p.fail("a colon is missing after the key")
		return nil
	}
	p.at++
	p.space()
	p.path = append(p.path, key)
	defer func() { p.path = p.path[:len(p.path)-1] }()
	if p.keep != nil && !p.keep(p.path) {
		p.skip()
		return nil
	}
	n := p.value()
	n.Key, n.Line = key, line
	return n
}

// word reads a bare key, number or keyword.
func (p *jsonParser) word() string {
	start := p.at
	for p.at < len(p.text) {
		r, size := utf8.DecodeRune(p.text[p.at:])
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '$' && r != '+' && r != '-' && r != '.' {
			break
		}
		p.at += size
	}
	return string(p.text[start:p.at])
}

func (p *jsonParser) literal(n *Node) {
	start := p.at
	switch word := p.word(); {
	case word == "null":
	case word == "true" || word == "false":
		n.Kind, n.Text = Bool, word
	case p.number(word):
		n.Kind, n.Text = Number, word
	default:
		p.at = start
		p.fail("expected a value; text needs double quotes")
	}
}

func (p *jsonParser) number(word string) bool {
	_, err := strconv.ParseFloat(word, 64)
	if err != nil && p.json5 {
		_, err = strconv.ParseInt(word, 0, 64)
	}
	return (err == nil || errors.Is(err, strconv.ErrRange)) && (p.json5 || word[0] <= '9')
}

// skip steps over a value, checking only that its strings and brackets close.
func (p *jsonParser) skip() {
	switch c := p.peek(); {
	case p.quote(c):
		p.skipString()
		return
	case c != '{' && c != '[':
		p.literal(&Node{})
		return
	}
	var closers [textfile.MaxDepth]byte
	for open := 0; ; {
		text, at := p.text, p.at
		for at < len(text) && !structural[text[at]] {
			at++
		}
		p.at = at
		switch c := p.peek(); {
		case p.quote(c):
			p.skipString()
		case c == '{' || c == '[':
			if p.depth+open >= textfile.MaxDepth {
				p.stop(tooDeep(p.line()))
				return
			}
			closers[open] = c + ('}' - '{')
			open++
			p.at++
		case c == closers[open-1]:
			p.at++
			if open--; open == 0 {
				return
			}
		case c != '/' || !p.comment():
			p.fail("a bracket or a quote does not match")
			return
		}
	}
}

var structural = [256]bool{0: true, '"': true, '\'': true, '/': true, '{': true, '}': true, '[': true, ']': true}
