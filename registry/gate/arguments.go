package gate

import (
	"bytes"
	"iter"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/registry/manifest"
)

// Arguments are a call's values, each under the name of the innermost member that holds it.
// They stay valid JSON text and are skimmed in place: with a decoder, BenchmarkRun's
// "20 MB of paths" misses the speed goal for 20 MB of arguments.
type Arguments struct{ json string }

// ParseArguments reads JSON of any shape, or nothing. A repeated name keeps all
// its values, since servers differ in which they take.
func ParseArguments(raw jsontext.Value) (Arguments, error) {
	if len(raw) == 0 {
		return Arguments{}, nil
	}
	var a Arguments
	err := a.UnmarshalJSONFrom(jsontext.NewDecoder(bytes.NewBuffer(raw), manifest.Lenient()))
	return a, err
}

// Argument returns one named value as arguments.
func Argument(name, value string) Arguments {
	// The only error is that invalid UTF-8 was replaced.
	text, _ := jsontext.AppendQuote([]byte("{"), name)
	text, _ = jsontext.AppendQuote(append(text, ':'), value)
	return Arguments{string(append(text, '}'))}
}

// UnmarshalJSONFrom reads a decoder's next value. A string that holds a JSON object is read as that object.
func (a *Arguments) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	value, err := in.ReadValue()
	if err != nil {
		return err
	}
	if value.Kind() == '"' {
		inner := jsontext.Value(unquote(nil, value))
		if inner.Kind() == '{' && inner.IsValid(manifest.Lenient()) {
			value = inner
		}
	}
	a.json = string(value)
	return nil
}

// unquote ignores the error, which for a scanned string only says that a lone surrogate was replaced.
func unquote[Text ~[]byte | ~string](dst []byte, quoted Text) []byte {
	dst, _ = jsontext.AppendUnquote(dst, quoted)
	return dst
}

// token is a string, number or boolean as JSON writes it.
type token string

func (t token) isString() bool { return t != "" && t[0] == '"' }

func (t token) text() string {
	switch {
	case !t.isString():
		return string(t)
	case strings.IndexByte(string(t), '\\') < 0:
		return string(t[1 : len(t)-1])
	}
	return string(unquote(make([]byte, 0, len(t)), t))
}

// member is the name of one member, which the values of an array share. at tells it from others of that name.
type member struct {
	name token
	at   int
}

// stringValues yields each string with its member.
func (a Arguments) stringValues() iter.Seq2[member, token] {
	return func(yield func(member, token) bool) {
		for holder, value := range a.values() {
			if value.isString() && !yield(holder, value) {
				return
			}
		}
	}
}

// values yields each string, number and boolean with its member.
func (a Arguments) values() iter.Seq2[member, token] {
	return func(yield func(member, token) bool) {
		var current member
		var outer []member
		for from, to := 0, 0; from < len(a.json); from = to {
			to = from + 1
			switch a.json[from] {
			case '{':
				outer = append(outer, current)
				continue
			case '}':
				current = outer[len(outer)-1]
				outer = outer[:len(outer)-1]
				continue
			case '"':
				to = stringEnd(a.json, from)
			case '-', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9', 't', 'f':
				to = literalEnd(a.json, from)
			default:
				continue
			}
			next := token(a.json[from:to])
			if startsWithColon(a.json[to:]) {
				current = member{name: next, at: from}
			} else if !yield(current, next) {
				return
			}
		}
	}
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

func startsWithColon(text string) bool {
	for i := range len(text) {
		if !isSpace(text[i]) {
			return text[i] == ':'
		}
	}
	return false
}

// literalEnd returns the offset after the number or boolean that starts at text[from].
func literalEnd(text string, from int) int {
	for i := from; i < len(text); i++ {
		if c := text[i]; c == ',' || c == ']' || c == '}' || isSpace(c) {
			return i
		}
	}
	return len(text)
}

// stringEnd returns the offset after the string that opens at text[from].
func stringEnd(text string, from int) int {
	i := from + 1
	for text[i] != '"' {
		if text[i] == '\\' {
			i++
		}
		i++
	}
	return i + 1
}

// searchable returns all names and values as one text, without the escapes that can disguise a letter or a slash.
func (a Arguments) searchable() string {
	rest := a.json
	if !strings.Contains(rest, `\u`) && !strings.Contains(rest, `\/`) {
		return rest
	}
	text := make([]byte, 0, len(rest))
	for escape := strings.IndexByte(rest, '\\'); escape >= 0; escape = strings.IndexByte(rest, '\\') {
		from := strings.LastIndexByte(rest[:escape], '"')
		to := stringEnd(rest, from)
		text = append(text, rest[:from+1]...)
		text = unquote(text, rest[from:to])
		text = append(text, '"')
		rest = rest[to:]
	}
	return string(append(text, rest...))
}

// Canonical returns the arguments as text that does not depend on spacing, escapes or the order of names.
func (a Arguments) Canonical() string {
	// Numbers keep their spelling, since two long ones may be the same float.
	text, err := jsontext.AppendFormat(nil, []byte(a.json), jsontext.ReorderRawObjects(true))
	if err != nil {
		// Where a name repeats, its order counts.
		return a.json
	}
	return string(text)
}

// Get returns the string that a top-level member holds. It returns "" if any name there repeats, as clients differ in which they take.
func (a Arguments) Get(name string) string {
	text, _ := a.members().text(name)
	return text
}

// members are those of one JSON object.
type members map[string]jsontext.Value

// members returns nil unless the arguments are an object of valid text in which no name repeats.
func (a Arguments) members() members {
	var all members
	if err := json.Unmarshal([]byte(a.json), &all); err != nil {
		return nil
	}
	return all
}

// text returns a member if it is a string.
func (m members) text(name string) (string, bool) {
	if m[name].Kind() != '"' {
		return "", false
	}
	return string(unquote(nil, m[name])), true
}
