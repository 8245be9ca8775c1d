package secrets

import (
	"slices"
	"strings"
)

// minTokenLength is the length of the shortest word that TokenLike accepts.
const minTokenLength = 12

// longWord is the length from which dashes and the like no longer suggest a name.
const longWord = 16

// sampleLength is how much of a long run decides whether it is random.
const sampleLength = 96

// TokenLike reports whether a word, such as a name or an argument, looks
// machine-generated rather than chosen by a person.
func TokenLike(word string) bool {
	// The names of flags and variables string abbreviations together, so each part is judged alone.
	return plainlyToken(word) || slices.ContainsFunc(strings.FieldsFunc(word, isSeparator), holdsRandomRun)
}

// plainlyToken reports whether a word mixes cases and digits as no name does, or has a vendor's prefix.
func plainlyToken(word string) bool {
	if len(word) < minTokenLength {
		return false
	}
	if surelyRandom(word) {
		return true
	}
	_, known := First(word)
	return known
}

// surelyRandom reports whether a word looks drawn at random, when its looks are the only evidence.
func surelyRandom(word string) bool {
	if len(word) < minTokenLength {
		return false
	}
	if len(word) < longWord && strings.ContainsFunc(word, isSeparator) {
		return false
	}
	// Hexadecimal changes class less often than other alphabets, and no name is written in it.
	hexadecimal := strings.Trim(word, "0123456789abcdef") == ""
	if hexadecimal && !allDigits(word) && hasNonzeroDigit(word) {
		return true
	}
	length := 0
	for part := range strings.FieldsFuncSeq(word, isSeparator) {
		length += len(part)
	}
	changes := classChanges(word)
	return changes >= 4 && changes*5 >= length
}

// maybeRandom is more willing than surelyRandom, for use where a prefix or a name already suggests a secret.
func maybeRandom(run string) bool {
	run = head(run, sampleLength)
	changes := classChanges(run)
	return changes >= 3 && changes*8 >= len(run) && !filler(run)
}

// classChanges counts the steps between lower case, capitals and digits, which are
// rare in names and frequent in random text. The step inside "Ab" is how words start, and does not count.
func classChanges(s string) int {
	changes := 0
	for i := 1; i < len(s); i++ {
		before, after := class(rune(s[i-1])), class(rune(s[i]))
		capitalised := before == upper && after == lower
		if before != after && before != other && after != other && !capitalised {
			changes++
		}
	}
	return changes
}
