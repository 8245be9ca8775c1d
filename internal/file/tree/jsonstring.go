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
	text, start := p.text, p.at+1
	for end := start; ; end++ {
		n := bytes.IndexByte(text[end:], text[start-1])
		if n < 0 {
			p.fail(unclosedString)
			return nil
		}
		end += n
		escapes := end
		for text[escapes-1] == '\\' {
			escapes--
		}
		if (end-escapes)%2 == 0 {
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
		text = append(append(text, raw[:plain]...), decoded...)
		raw = raw[plain+size:]
	}
	if text != nil {
		raw = append(text, raw...)
	}
	return strings.ToValidUTF8(string(raw), string(utf8.RuneError))
}

// escape decodes the escape that raw starts with. Its size is 0 if there is none.
func (p *jsonParser) escape(raw []byte) (decoded string, size int) {
	const letters, meanings = `"\/bfnrt` + "v0", "\"\\/\b\f\n\r\t" + "\v\x00"
	if raw[0] != '\\' {
		return "", 0
	}
	switch c, i := raw[1], strings.IndexByte(letters, raw[1]); {
	case c == 'u':
		r, ok := hex(raw[2:], 4)
		if !ok {
			return "", 0
		}
		if utf16.IsSurrogate(r) && bytes.HasPrefix(raw[6:], []byte(`\u`)) {
			low, _ := hex(raw[8:], 4)
			if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
				return string(pair), 12
			}
		}
		return string(r), 6
	case i >= 0 && (p.json5 || c != 'v' && c != '0'):
		return meanings[i : i+1], 2
	case !p.json5:
		return "", 0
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
	return "", 1
}

func hex(text []byte, digits int) (rune, bool) {
	if len(text) < digits {
		return 0, false
	}
	n, err := strconv.ParseUint(string(text[:digits]), 16, 16)
	return rune(n), err == nil
}
