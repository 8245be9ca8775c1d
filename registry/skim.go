package registry

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// A skimmer finds the strings, numbers and ends of a list's entries for a shortlist. It knows no other grammar.
type skimmer struct {
	text []byte
	at   int
	// skeleton is that of the last entry: {"url": "https://a.example", "score": 9.5} has {"url":"","score":0 }.
	skeleton []byte
}

// A jsonString is a valid one, with its quotes. A plain one is ASCII without escapes.
type jsonString struct {
	quoted []byte
	plain  bool
}

func (s jsonString) inside() []byte { return s.quoted[1 : len(s.quoted)-1] }

// identityField says which of an entry's identity fields a name is, if any.
type identityField int

const (
	otherField identityField = iota
	urlField
	packageField
	commandField
)

func identityFieldOf(name []byte) identityField {
	switch string(name) {
	case "url":
		return urlField
	case "package":
		return packageField
	case "command":
		return commandField
	}
	return otherField
}

// next skips white space and returns the byte after it, or 0 at the end.
func (in *skimmer) next() byte {
	for i, c := range in.text[in.at:] {
		// The first test settles it for nearly every byte that is no space.
		if c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			in.at += i
			return c
		}
	}
	return 0
}

// key reads an entry's key. It gives up on one with an escape, which could spell another's.
func (in *skimmer) key() ([]byte, bool) {
	if in.next() != '"' {
		return nil, false
	}
	key, ok := in.string()
	if !ok || !key.plain && bytes.IndexByte(key.quoted, '\\') >= 0 {
		return nil, false
	}
	return key.inside(), true
}

// entry reads from the end of a key to the end of its entry, and reports whether that may concern the shortlist.
func (in *skimmer) entry(s *shortlist) (concerned, ok bool) {
	in.skeleton = in.skeleton[:0]
	field := otherField
	depth := 0
	for {
		c := in.next()
		switch {
		case c == 0:
			return false, false
		case c == '"':
			text, ok := in.string()
			if !ok {
				return false, false
			}
			if in.next() == ':' {
				in.at++
				in.skeleton = append(in.skeleton, text.quoted...)
				in.skeleton = append(in.skeleton, ':')
				field = identityFieldOf(text.inside())
				// A name such as "\u0075rl" may be an identity field too.
				concerned = concerned || !text.plain
			} else {
				in.skeleton = append(in.skeleton, `""`...)
				concerned = concerned || field != otherField && s.concerns(field, text)
			}
		case isWordByte(c) || c == '-':
			in.skeleton = append(in.skeleton, in.scalar()...)
			in.skeleton = append(in.skeleton, ' ')
		default:
			in.at++
			in.skeleton = append(in.skeleton, c)
			switch c {
			case '{':
				depth++
			case '}':
				depth--
				if depth <= 0 {
					return concerned, depth == 0
				}
			}
		}
	}
}

// string reads from an opening quote, and reports whether the string is valid.
func (in *skimmer) string() (jsonString, bool) {
	start := in.at
	end := start + 1 + plainRun(in.text[start+1:])
	plain := end < len(in.text) && in.text[end] == '"'
	if !plain {
		for ; end < len(in.text) && in.text[end] != '"'; end++ {
			if in.text[end] == '\\' {
				end++
			}
		}
		if end >= len(in.text) || !jsontext.Value(in.text[start:end+1]).IsValid() {
			return jsonString{}, false
		}
	}
	in.at = end + 1
	return jsonString{quoted: in.text[start:in.at], plain: plain}, true
}

func isPlain(c byte) bool { return c >= ' ' && c < utf8.RuneSelf && c != '"' && c != '\\' }

// plainRun counts the bytes at the start of text that are plain. Most of a list is strings, so it takes eight at a time.
func plainRun(text []byte) int {
	n := 0
	for ; n+8 <= len(text); n += 8 {
		if marks := markNotPlain(binary.LittleEndian.Uint64(text[n:])); marks != 0 {
			return n + bits.TrailingZeros64(marks)/8
		}
	}
	for n < len(text) && isPlain(text[n]) {
		n++
	}
	return n
}

// markNotPlain is isPlain for eight bytes: it sets the top bit of the first that is not, and of none before it.
func markNotPlain(eight uint64) uint64 {
	const inEachByte = 0x0101010101010101
	// A byte gains its top bit when more is subtracted from it than it holds. XOR first makes an equal byte zero.
	control := eight - ' '*inEachByte
	quote := (eight ^ '"'*inEachByte) - inEachByte
	backslash := (eight ^ '\\'*inEachByte) - inEachByte
	notASCII := eight
	return (control | quote | backslash | notASCII) & (0x80 * inEachByte)
}

// scalar reads an unquoted word. An ordinary number reads as 0, and anything else as itself.
func (in *skimmer) scalar() []byte {
	start := in.at
	in.at++
	for in.at < len(in.text) && !endsScalar(in.text[in.at]) {
		in.at++
	}
	word := in.text[start:in.at]
	if isOrdinaryNumber(word) {
		return []byte{'0'}
	}
	return word
}

func endsScalar(c byte) bool {
	return c <= ' ' || c == ',' || c == '"' || c == ']' || c == '}' || c == '{'
}

// isOrdinaryNumber reports one such as 0, 88 or 91.5, which the parser takes wherever it takes any of them.
func isOrdinaryNumber(word []byte) bool {
	const maxLength = 30
	points := 0
	for _, c := range word {
		if c == '.' {
			points++
		} else if !isDigit(c) {
			return false
		}
	}
	leadingZero := len(word) > 1 && word[0] == '0' && word[1] != '.'
	return points <= 1 && len(word) <= maxLength && !leadingZero && word[len(word)-1] != '.'
}
