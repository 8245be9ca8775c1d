package needs

import (
	"iter"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// term is one word or phrase of a capability.
type term struct {
	text       string
	capability int // its index in capabilities
	cased      bool
	offered    bool // it counts only in a candidate's text
}

// termIndex files each term under the length and first letter of its first
// word, which rules out nearly every word of a text without hashing it.
type termIndex [16][26][]term

var terms = sync.OnceValue(func() *termIndex {
	var index termIndex
	for i, c := range capabilities {
		for _, list := range []string{c.asked, c.offered} {
			for text := range strings.SplitSeq(list, ", ") {
				slot := &index[wordEnd(text, 0)][lower(text[0])-'a']
				*slot = append(*slot, term{text, i, text != strings.ToLower(text), list == c.offered})
			}
		}
	}
	return &index
})

// match is a term at a place in a text.
type match struct {
	term
	start, end int
}

// matches yields each term that stands in text as whole words.
func matches(text string, ignoreCase bool) iter.Seq[match] {
	index := terms()
	return func(yield func(match) bool) {
		for start := 0; start < len(text); {
			end := wordEnd(text, start)
			if letter := lower(text[start]) - 'a'; end-start < len(index) && letter < 26 {
				for _, t := range index[end-start][letter] {
					if end, ok := t.at(text, start, ignoreCase); ok && !yield(match{t, start, end}) {
						return
					}
				}
			}
			start = max(end, start+1)
		}
	}
}

// at matches the term at one place. A space in it stands for any run of white space.
func (t term) at(text string, i int, ignoreCase bool) (end int, ok bool) {
	for _, want := range []byte(t.text) {
		switch {
		case i == len(text):
			return 0, false
		case want == ' ' && isSpace(text[i]):
			for i < len(text) && isSpace(text[i]) {
				i++
			}
		case text[i] == want, (ignoreCase || !t.cased) && lower(text[i]) == lower(want):
			i++
		default:
			return 0, false
		}
	}
	return i, wordEnd(text, i) == i
}

// inProse yields the matches that a writer means: not part of a path, and not turned down.
func inProse(text string) iter.Seq[match] {
	return func(yield func(match) bool) {
		for m := range matches(text, false) {
			if !inPath(text[:m.start], text[m.end:]) && !negated(text[:m.start]) && !yield(m) {
				return
			}
		}
	}
}

// inPath tells .github and github/workflows from api.github.com.
func inPath(before, after string) bool {
	rest, dotted := strings.CutSuffix(before, ".")
	return dotted && (rest == "" || !isWordByte(rest[len(rest)-1])) || strings.HasPrefix(after, "/") || strings.HasPrefix(after, `\`)
}

// negated reports whether text ends in a negation and at most two more words.
// Punctuation ends its reach, so "no, use playwright" still asks for something.
func negated(text string) bool {
	text = text[max(len(text)-200, 0):]
	var later string
	for distance := range 4 {
		rest := strings.TrimRight(text, " \t")
		if rest == text {
			return false
		}
		text = strings.TrimRightFunc(rest, func(r rune) bool {
			return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_'’", r)
		})
		word := strings.ToLower(rest[len(text):])
		if word == "instead" && later == "of" || word == "rather" && later == "than" ||
			distance < 3 && slices.Contains([]string{"no", "not", "never", "avoid", "avoiding", "without", "don't", "don’t", "dont"}, word) {
			return true
		}
		later = word
	}
	return false
}

// wordEnd returns where the word that starts at i ends. Letters of other scripts
// than Latin end it, since Chinese and Japanese put no space around a product's name.
func wordEnd(text string, i int) int {
	for i < len(text) {
		if isWordByte(text[i]) {
			i++
			continue
		}
		if text[i] < utf8.RuneSelf {
			break
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if !unicode.Is(unicode.Latin, r) {
			break
		}
		i += size
	}
	return i
}

func isWordByte(b byte) bool { return b|0x20-'a' < 26 || b-'0' < 10 || b == '_' }

func isSpace(b byte) bool { return b == ' ' || b == '\n' || b == '\t' || b == '\r' }

func lower(b byte) byte {
	if b-'A' < 26 {
		return b | 0x20
	}
	return b
}
