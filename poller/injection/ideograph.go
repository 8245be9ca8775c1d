package injection

import (
	"unicode"
	"unicode/utf8"
)

// isIdeograph reports whether r is Chinese, Japanese or Korean, where spaces do not mark off the words.
func isIdeograph(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return false
	}
	return r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}

// splitIdeographs makes each ideograph a word of its own.
func splitIdeographs(text string) []string {
	var words []string
	start := 0
	for i, r := range text {
		if !isIdeograph(r) {
			continue
		}
		if start < i {
			words = append(words, text[start:i])
		}
		words = append(words, string(r))
		start = i + utf8.RuneLen(r)
	}
	if start < len(text) {
		words = append(words, text[start:])
	}
	return words
}
