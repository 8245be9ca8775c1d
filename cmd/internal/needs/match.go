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
	text string
	// capability is an index in capabilities.
	capability int
	// cased is set for a term with a capital, which in prose matches only as written.
	cased bool
	// candidatesOnly is set for a term that does not count in a prompt.
	candidatesOnly bool
}

// termIndex files each term under the length and first letter of its first
// word, which rules out nearly every word of a text without hashing it.
type termIndex [maxFirstWord + 1]['z' - 'a' + 1][]term

// maxFirstWord is the most bytes that a term's first word may have.
const maxFirstWord = 15

func (x *termIndex) add(t term) {
	t.cased = t.text != strings.ToLower(t.text)
	length := wordEnd(t.text, 0)
	letter := lower(t.text[0]) - 'a'
	x[length][letter] = append(x[length][letter], t)
}

// like returns the terms whose first word could be this one.
func (x *termIndex) like(word string) []term {
	if word == "" || len(word) > maxFirstWord || !isLetter(word[0]) {
		return nil
	}
	return x[len(word)][lower(word[0])-'a']
}

var terms = sync.OnceValue(func() *termIndex {
	var index termIndex
	for i, c := range capabilities {
		for _, text := range c.promptTerms {
			index.add(term{text: text, capability: i})
		}
		for _, text := range c.candidateTerms {
			index.add(term{text: text, capability: i, candidatesOnly: true})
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
			word := text[start:wordEnd(text, start)]
			for _, t := range index.like(word) {
				end, ok := t.at(text, start, ignoreCase)
				if ok && !yield(match{term: t, start: start, end: end}) {
					return
				}
			}
			start += max(len(word), 1)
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
			before, after := text[:m.start], text[m.end:]
			if inPath(before, after) || negated(before) {
				continue
			}
			if !yield(m) {
				return
			}
		}
	}
}

// inPath tells .github and github/workflows from api.github.com.
func inPath(before, after string) bool {
	beforeDot, dotted := strings.CutSuffix(before, ".")
	hiddenFile := dotted && (beforeDot == "" || !isWordByte(beforeDot[len(beforeDot)-1]))
	folder := strings.HasPrefix(after, "/") || strings.HasPrefix(after, `\`)
	return hiddenFile || folder
}

var negations = []string{"no", "not", "never", "avoid", "avoiding", "without", "don't", "don’t", "dont"}

// negated reports whether text ends in a negation and at most two more words.
// Punctuation ends its reach, so "no, use playwright" still asks for something.
func negated(text string) bool {
	const maxWordsBetween = 2
	const maxLookBack = 200
	text = text[max(len(text)-maxLookBack, 0):]
	for range maxWordsBetween + 1 {
		before, word, ok := cutLastWord(text)
		if !ok {
			return false
		}
		if slices.Contains(negations, word) {
			return true
		}
		if word == "of" || word == "than" {
			_, previous, _ := cutLastWord(before)
			if phrase := previous + " " + word; phrase == "instead of" || phrase == "rather than" {
				return true
			}
		}
		text = before
	}
	return false
}

// cutLastWord takes the blanks and then the word off the end of text, and returns that word in lower case.
// It fails if text does not end in a blank.
func cutLastWord(text string) (before, word string, ok bool) {
	trimmed := strings.TrimRight(text, " \t")
	if trimmed == text {
		return text, "", false
	}
	before = strings.TrimRightFunc(trimmed, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_'’", r)
	})
	return before, strings.ToLower(trimmed[len(before):]), true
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

func isLetter(b byte) bool { return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' }

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isWordByte(b byte) bool { return isLetter(b) || isDigit(b) || b == '_' }

func isSpace(b byte) bool { return b == ' ' || b == '\n' || b == '\t' || b == '\r' }

func lower(b byte) byte {
	if 'A' <= b && b <= 'Z' {
		return b - 'A' + 'a'
	}
	return b
}
