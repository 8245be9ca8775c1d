package report

import (
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/internal/text/escape"
)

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
		if text[i] <= '~' { // JSON has escaped the controls below the space
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		if escape.Line(string(r)) != string(r) {
			out = append(out, text[done:i]...)
			done = i + size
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
