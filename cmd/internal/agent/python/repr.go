package python

import (
	"fmt"
	"strings"
	"unicode"
)

// stringRepr is Python's repr of a string.
func stringRepr(text string) string {
	quote := preferredQuote(text)
	return quote + escaped(text, quote) + quote
}

func bytesRepr(value string) string {
	var b strings.Builder
	quote := preferredQuote(value)
	for _, c := range []byte(value) {
		if c > unicode.MaxASCII {
			fmt.Fprintf(&b, `\x%02x`, c)
		} else {
			b.WriteString(escaped(string(rune(c)), quote))
		}
	}
	return "b" + quote + b.String() + quote
}

func preferredQuote(text string) string {
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		return `"`
	}
	return "'"
}

// escaped spells text for use between quotes.
func escaped(text, quote string) string {
	var b strings.Builder
	for r, encoded := range codePoints(text) {
		switch {
		case r == '\\' || encoded == quote:
			b.WriteString(`\` + encoded)
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\r':
			b.WriteString(`\r`)
		case r == '\t':
			b.WriteString(`\t`)
		case unicode.IsPrint(r):
			b.WriteString(encoded)
		case r <= unicode.MaxLatin1:
			fmt.Fprintf(&b, `\x%02x`, r)
		case r <= 0xFFFF:
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			fmt.Fprintf(&b, `\U%08x`, r)
		}
	}
	return b.String()
}

// templateRepr takes the first quotes that the text leaves free. Python's own
// choice differs between versions when a field holds a string.
func templateRepr(e *Expr) string {
	text := templateText(e)
	for _, quote := range []string{`'`, `"`, `"""`, `'''`} {
		if !strings.Contains(text, quote) && !strings.HasSuffix(text, quote[:1]) {
			return quote + text + quote
		}
	}
	return "'" + strings.ReplaceAll(text, "'", `\'`) + "'"
}

func templateText(e *Expr) string {
	var b strings.Builder
	for _, part := range e.operands {
		if part.is(kindString) {
			b.WriteString(strings.NewReplacer("{", "{{", "}", "}}").Replace(escaped(part.text, "")))
			continue
		}
		var value printer
		value.print(part.operands[0], precOr)
		b.WriteString("{")
		// Without a space, {{ would be a literal brace.
		if strings.HasPrefix(value.String(), "{") {
			b.WriteString(" ")
		}
		b.WriteString(value.String() + part.text)
		if format := part.operands[1]; format != nil {
			b.WriteString(":" + templateText(format))
		}
		b.WriteString("}")
	}
	return b.String()
}
