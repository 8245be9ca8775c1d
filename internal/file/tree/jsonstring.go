package tree

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const unclosedString = "a string has no closing quote"

// skipString moves past the string that starts at p.at, and returns what is between its quotes.
func (p *jsonParser) skipString() []byte {
	text := p.text
	quote := text[p.at]
	start := p.at + 1
	for end := start; ; end++ {
		n := bytes.IndexByte(text[end:], quote)
		if n < 0 {
			p.fail(unclosedString)
			return nil
		}
		end += n
		backslashes := 0
		for text[end-backslashes-1] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			p.at = end + 1
			return text[start:end]
		}
	}
}

func (p *jsonParser) string() string {
	start := p.at
	raw := p.skipString()
	var text []byte
	for len(raw) > 0 {
		plain := bytes.IndexAny(raw, "\\\n")
		if plain < 0 {
			break
		}
		decoded, size := p.escape(raw[plain:])
		if size == 0 {
			p.at = start
			if raw[plain] == '\n' {
				p.fail(unclosedString)
			} else {
				p.fail(`a string has a stray backslash; write \\ for each one in a path`)
			}
			return ""
		}
		text = append(text, raw[:plain]...)
		text = append(text, decoded...)
		raw = raw[plain+size:]
	}
	if text != nil {
		raw = append(text, raw...)
	}
	return strings.ToValidUTF8(string(raw), string(utf8.RuneError))
}

// escape decodes the escape that raw starts with. Its size is 0 if there is none.
func (p *jsonParser) escape(raw []byte) (decoded string, size int) {
	const letters, meanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"
	if raw[0] != '\\' {
		return "", 0
	}
	if i := strings.IndexByte(letters, raw[1]); i >= 0 {
		return meanings[i : i+1], 2
	}
	if raw[1] == 'u' {
		return unicodeEscape(raw)
	}
	if p.json5 {
		return json5Escape(raw)
	}
	return "", 0
}

// unicodeEscape decodes \uXXXX, or two of them that are a surrogate pair.
func unicodeEscape(raw []byte) (decoded string, size int) {
	const length = len(`\uXXXX`)
	r, ok := hex(raw[2:], 4)
	if !ok {
		return "", 0
	}
	if next, ok := bytes.CutPrefix(raw[length:], []byte(`\u`)); ok && utf16.IsSurrogate(r) {
		low, _ := hex(next, 4)
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			return string(pair), 2 * length
		}
	}
	return string(r), length
}

// json5Escape decodes the escapes that JSON5 adds.
func json5Escape(raw []byte) (decoded string, size int) {
	switch c := raw[1]; {
	case c == 'v':
		return "\v", 2
	case c == '0':
		return "\x00", 2
	case c == 'x':
		if r, ok := hex(raw[2:], 2); ok {
			return string(r), 4
		}
		return "", 0
	case bytes.HasPrefix(raw[1:], []byte("\r\n")):
		return "", 3
	case c == '\n' || c == '\r':
		return "", 2
	}
	// Any other character stands for itself, so only the backslash goes.
	return "", 1
}

func hex(text []byte, digits int) (rune, bool) {
	if len(text) < digits {
		return 0, false
	}
	n, err := strconv.ParseUint(string(text[:digits]), 16, 16)
	return rune(n), err == nil
}
