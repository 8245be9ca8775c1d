package python

import (
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/runenames"
)

// The letters of the one-letter escapes, and at the same index what each means.
const (
	escapeLetters  = `\'"abfnrtv`
	escapeMeanings = "\\'\"\a\b\f\n\r\t\v"
)

// escape appends the meaning of the backslash at the cursor to value. As in Python, an unknown escape stays as written.
func (l *lexer) escape(q quoting, value []byte, t *token) []byte {
	l.advance(1)
	c := l.peek()
	if l.atEnd() || q.template && isBrace(c) {
		return append(value, '\\')
	}
	if q.raw {
		return append(value, `\`+l.advance(1)...)
	}
	if i := strings.IndexByte(escapeLetters, c); i >= 0 {
		l.advance(1)
		return append(value, escapeMeanings[i])
	}
	switch {
	case c == '\n':
		l.advance(1)
		return value
	case '0' <= c && c <= '7':
		return q.appendCode(value, l.octalCode())
	case c == 'x':
		return q.appendCode(value, l.hexCode(2))
	case c == 'u' && !q.bytes:
		return q.appendCode(value, l.hexCode(4))
	case c == 'U' && !q.bytes:
		return q.appendCode(value, l.hexCode(8))
	case c == 'N' && !q.bytes:
		return l.namedCharacter(value, t)
	}
	return append(value, `\`+l.advance(1)...)
}

// octalCode reads one to three digits.
func (l *lexer) octalCode() rune {
	next := l.ahead(3)
	digits := len(next) - len(strings.TrimLeft(next, "01234567"))
	return l.code(digits, 8)
}

// hexCode reads the escape's letter and then so many digits.
func (l *lexer) hexCode(digits int) rune {
	l.advance(1)
	return l.code(digits, 16)
}

func (l *lexer) code(digits, base int) rune {
	written := l.advance(len(l.ahead(digits)))
	code, err := strconv.ParseUint(written, base, 32)
	if err != nil || code > unicode.MaxRune {
		fail(l.line, "a backslash escape is cut short or out of range")
	}
	return rune(code)
}

func (q quoting) appendCode(value []byte, r rune) []byte {
	if q.bytes {
		return append(value, byte(r))
	}
	return appendCodePoint(value, r)
}

// namedCharacter reads N{name}. A name that we do not know stays as written, and makes t inexact.
func (l *lexer) namedCharacter(value []byte, t *token) []byte {
	const maxLength = 128
	beforeBrace, _, closed := strings.Cut(l.ahead(maxLength), "}")
	name, opened := strings.CutPrefix(beforeBrace, "N{")
	if !opened || !closed || strings.ContainsAny(name, "\n\"'\\") {
		fail(l.line, `\N needs a character's name in braces`)
	}
	written := l.advance(len(beforeBrace) + 1)
	if r, ok := characterNames()[strings.ToUpper(name)]; ok {
		return utf8.AppendRune(value, r)
	}
	t.inexact = true
	return append(value, `\`+written...)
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
