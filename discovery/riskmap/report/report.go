// Package report renders a risk map. Each format is one file, and all render
// the same value. Whatever came from a config is escaped for the format here.
package report

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/text/escape"
)

// Options are what a report needs besides the map.
type Options struct {
	// Machine shortens paths for people.
	Machine host.Machine
	// Root is the repository that SARIF takes paths from.
	Root string
	// Version is doorman's.
	Version string
	// Colour and Verbose are for the terminal report.
	Colour, Verbose bool

	// fleet is the map's.
	fleet *riskmap.Fleet
}

// Format is one way to render a map.
type Format struct {
	Name string
	// Extension ends the name of a file in this format.
	Extension string
	Write     func(io.Writer, riskmap.Map, Options) error
}

// Formats returns every format, the default first.
func Formats() []Format {
	return []Format{
		{"text", ".txt", Text},
		{"json", ".json", JSON},
		{"sarif", ".sarif", mapSARIF},
		{"markdown", ".md", Markdown},
		{"cyclonedx", ".cdx.json", CycloneDX},
		{"html", ".html", HTML},
	}
}

// FormatOfFile returns the name of the format that a file's name asks for, or the default's.
func FormatOfFile(path string) string {
	formats := Formats()
	for i := len(formats) - 1; i > 0; i-- {
		if strings.HasSuffix(strings.ToLower(path), formats[i].Extension) {
			return formats[i].Name
		}
	}
	return formats[0].Name
}

// JSON writes the map as docs/scan.schema.json describes it.
func JSON(w io.Writer, m riskmap.Map, _ Options) error { return WriteJSON(w, m) }

// WriteJSON writes a value so that no character in it acts on a terminal.
func WriteJSON(w io.Writer, value any) error {
	text, err := json.Marshal(value, jsontext.WithIndent("  "), json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	_, err = w.Write(append(showInvisible(text), '\n'))
	return err
}

// showInvisible writes as escapes the characters that JSON lets stand but a
// terminal would act on. A parser reads the same strings either way.
func showInvisible(text []byte) []byte {
	var out []byte
	done := 0
	for i := 0; i < len(text); i++ {
		if text[i] < 0x7F {
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		if escape.Line(string(r)) != string(r) {
			out, done = append(out, text[done:i]...), i+size
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		}
		i += size - 1
	}
	if out == nil {
		return text
	}
	return append(out, text[done:]...)
}

// place is a file and line as short as it can be written.
func (o Options) place(path string, line int) string {
	short := o.Machine.Tilde(path)
	if rel, ok := host.Within(o.Machine.Cwd, path); ok && len(rel)+len("./") < len(short) {
		short = "." + string(filepath.Separator) + rel
	}
	if line == 0 {
		return short
	}
	return fmt.Sprintf("%s:%d", short, line)
}
