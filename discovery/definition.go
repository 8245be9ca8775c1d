package discovery

import (
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/internal/file/tree"
)

// Definition is a server exactly as its config has it, secrets and unexpanded
// variables included. It is for rules, launching and exports, never for output.
type Definition struct {
	Command Value
	Args    []Value
	Cwd     Value
	Env     []Pair
	URL     Value
	Headers []Pair
	// Helpers are shell lines that the client runs when it loads the entry.
	Helpers []Pair
	// Forwarded are variables that the entry passes on by name. Name is the
	// header that is sent, or the variable that is set; Value is the variable read.
	Forwarded []Pair
	// Other is every other scalar in the entry, by dotted key, such as oauth.clientSecret.
	Other []Pair

	// Steps are the command lines met while unwrapping, outermost first: for
	// `cmd /c npx -y files /tmp`, that line and then `npx -y files /tmp`.
	Steps [][]Value
	// ServerArgs are the arguments that reach the server itself: `/tmp` above.
	ServerArgs []Value
	// Target is the exact URL that a bridge connects to.
	Target Value
}

// Words returns the command and then its arguments.
func (d Definition) Words() []Value { return append([]Value{d.Command}, d.Args...) }

// Argv returns the exact command and arguments, or nil for a remote server.
func (d Definition) Argv() []string {
	if d.Command.IsZero() {
		return nil
	}
	return Reveal(d.Words())
}

// envFile returns the file from which Cursor and VS Code set more variables, or "".
func (d Definition) envFile() string {
	for _, other := range d.Other {
		if other.Name == "envFile" {
			return other.Value.Reveal()
		}
	}
	return ""
}

// Format prints nothing of the definition, whatever the verb.
func (Definition) Format(f fmt.State, verb rune) { Value{}.Format(f, verb) }

// LogValue keeps the definition out of logs.
func (Definition) LogValue() slog.Value { return Value{}.LogValue() }

// MarshalText always fails.
func (Definition) MarshalText() ([]byte, error) { return Value{}.MarshalText() }

// Pair is a named value, such as a variable or a header.
type Pair struct {
	Name  string
	Value Value
}

// Value is text from a config that may be a secret. Only Reveal gives it up.
type Value struct {
	// A pointer, because fmt prints unexported fields without calling Format.
	text *string
	Line int
	// At is where it is written, if it is all of one value that is written in one place.
	At tree.Span
}

// NewValue wraps text found on a line.
func NewValue(text string, line int) Value { return Value{text: &text, Line: line} }

// Reveal returns the exact text.
func (v Value) Reveal() string {
	if v.text == nil {
		return ""
	}
	return *v.text
}

// Reveal returns the exact text of each value.
func Reveal(values []Value) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.Reveal()
	}
	return texts
}

// IsZero reports whether the value is absent or empty.
func (v Value) IsZero() bool { return v.Reveal() == "" }

// Format prints nothing of the value, whatever the verb.
func (Value) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, launch.Redacted) }

// LogValue keeps the value out of logs.
func (Value) LogValue() slog.Value { return slog.StringValue(launch.Redacted) }

// MarshalText always fails.
func (Value) MarshalText() ([]byte, error) {
	return nil, errors.New("a server's exact definition may hold secrets and cannot be marshalled")
}
