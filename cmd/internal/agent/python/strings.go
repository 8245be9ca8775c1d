package python

import (
	"iter"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/runenames"
)

// quoting is how one string literal is written.
type quoting struct {
	quote                string
	line                 int
	raw, bytes, template bool
}

func (l *lexer) stringLiteral(prefix string) {
	q := quoting{
		quote: l.src[l.pos : l.pos+1], line: l.line,
		raw: strings.Contains(prefix, "r"), bytes: strings.Contains(prefix, "b"), template: strings.ContainsAny(prefix, "ft"),
	}
	if triple := strings.Repeat(q.quote, 3); l.at(triple) {
		q.quote = triple
	}
	l.advance(len(q.quote))
	if q.template {
		l.emit(templateStart, strings.Trim(prefix, "r"))
		l.template(q, false)
		if l.at("}") {
			fail(l.line, "a single } in an f-string must be written }}")
		}
	} else {
		l.literal(q, false)
		l.tokens[len(l.tokens)-1].prefixed = prefix == "u"
	}
	l.advance(len(q.quote))
}

// template reads the parts of an f-string, or of a format specification in one.
func (l *lexer) template(q quoting, inFormat bool) {
	for l.literal(q, inFormat); l.at("{"); l.literal(q, inFormat) {
		l.field(q)
	}
	l.emit(templateEnd, "")
}

// literal decodes text up to the closing quote or, in a template, a brace.
func (l *lexer) literal(q quoting, inFormat bool) {
	t := token{kind: quoted, line: l.line}
	if q.bytes {
		t.kind = quotedBytes
	}
	var value []byte
scan:
	for !l.at(q.quote) {
		switch c := l.peek(); {
		case c == 0 || c == '\n' && len(q.quote) == 1 && !inFormat:
			fail(q.line, "a string is never closed")
		case c == '\\':
			value = l.escape(q, value, &t)
		case !q.template || c != '{' && c != '}':
			value = append(value, l.advance(1)...)
		case !inFormat && (l.at("{{") || l.at("}}")):
			value = append(value, l.advance(2)[0])
		default:
			break scan
		}
	}
	t.text = string(value)
	l.tokens = append(l.tokens, t)
}

// field reads {expression=!conversion:format}, which may hold strings in any quotes.
func (l *lexer) field(q quoting) {
	l.open(l.advance(1))
	start, first, depth := l.pos, len(l.tokens), len(l.brackets)
	l.emit(fieldStart, "")
	ends := func() bool {
		return len(l.brackets) == depth && strings.IndexByte("}:!=", l.peek()) >= 0 && !l.at("!=") && !l.at("==")
	}
	for l.skipSpace(); l.peek() != 0 && !ends(); l.skipSpace() {
		l.token()
	}
	echoed := l.at("=")
	if echoed {
		l.advance(1)
		l.skipSpace()
		l.tokens[first].text = l.src[start:l.pos]
	}
	switch {
	case l.at("!r") || l.at("!s") || l.at("!a"):
		l.emit(conversion, l.advance(2))
		l.skipSpace()
	case echoed && !l.at(":"):
		l.emit(conversion, "!r")
	default:
		l.emit(conversion, "")
	}
	if l.at(":") {
		l.advance(1)
		l.emit(templateStart, "f")
		l.template(q, true)
	}
	if !l.at("}") {
		fail(q.line, "a { in an f-string is never closed")
	}
	l.close(l.advance(1))
	l.emit(fieldEnd, "")
}

// escape appends the meaning of the backslash at the cursor to value.
func (l *lexer) escape(q quoting, value []byte, t *token) []byte {
	l.advance(1)
	c := l.peek()
	simple := strings.IndexByte(`\'"abfnrtv`, c)
	switch {
	case c == 0 || q.template && (c == '{' || c == '}'):
		return append(value, '\\')
	case q.raw:
	case c == '\n':
		l.advance(1)
		return value
	case simple >= 0:
		l.advance(1)
		return append(value, "\\'\"\a\b\f\n\r\t\v"[simple])
	case '0' <= c && c <= '7':
		digits := l.src[l.pos:min(l.pos+3, len(l.src))]
		return q.appendCode(value, l.code(len(digits)-len(strings.TrimLeft(digits, "01234567")), 8))
	case c == 'x' || !q.bytes && (c == 'u' || c == 'U'):
		l.advance(1)
		return q.appendCode(value, l.code(2<<strings.IndexByte("xuU", c), 16))
	case c == 'N' && !q.bytes:
		const maxName = 128
		name, _, closed := strings.Cut(l.src[l.pos:min(l.pos+maxName, len(l.src))], "}")
		if !closed || !l.at("N{") || strings.ContainsAny(name, "\n\"'\\") {
			fail(l.line, `\N needs a character's name in braces`)
		}
		written := l.advance(len(name) + 1)
		if r, ok := characterNames()[strings.ToUpper(name[2:])]; ok {
			return utf8.AppendRune(value, r)
		}
		t.inexact = true
		return append(value, `\`+written...)
	}
	return append(value, `\`+l.advance(1)...)
}

func (l *lexer) code(digits, base int) rune {
	code, err := strconv.ParseUint(l.advance(min(digits, len(l.src)-l.pos)), base, 32)
	if err != nil || code > unicode.MaxRune {
		fail(l.line, "a backslash escape is cut short or out of range")
	}
	return rune(code)
}

func (q quoting) appendCode(value []byte, r rune) []byte {
	switch {
	case q.bytes:
		return append(value, byte(r))
	case utf16.IsSurrogate(r):
		// Python strings can hold these, so they get the three bytes that UTF-8 denies them.
		return append(value, 0xED, byte(0x80|r>>6&0x3F), byte(0x80|r&0x3F))
	}
	return utf8.AppendRune(value, r)
}

// codePoints yields each character of a decoded string with its bytes, lone surrogates included.
func codePoints(text string) iter.Seq2[rune, string] {
	return func(yield func(rune, string) bool) {
		for text != "" {
			r, size := utf8.DecodeRuneInString(text)
			if size == 1 && text[0] == 0xED && len(text) >= 3 {
				r, size = 0xD000|rune(text[1]&0x3F)<<6|rune(text[2]&0x3F), 3
			}
			if !yield(r, text[:size]) {
				return
			}
			text = text[size:]
		}
	}
}

// characterNames has the names of the first two planes, without aliases or computed names.
var characterNames = sync.OnceValue(func() map[string]rune {
	names := map[string]rune{}
	for r := range rune(0x20000) {
		if name := runenames.Name(r); name != "" && name[0] != '<' {
			names[name] = r
		}
	}
	return names
})
