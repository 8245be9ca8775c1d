package injection

// This file reveals text that is written in, or broken up by, characters that draw nothing.

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// flagEmoji matches the flags of England, Scotland and Wales, the one honest use of tag characters.
var flagEmoji = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x{1F3F4}\x{E0067}\x{E0062}[\x{E0061}-\x{E007A}]{3}\x{E007F}`)
})

// tagCharacters reads the Unicode block that has an invisible copy of each ASCII character.
func tagCharacters(text string) string {
	const blockStart = 0xE0000
	isTag := func(r rune) bool { return r >= blockStart+' ' && r <= blockStart+'~' }
	if !strings.ContainsFunc(text, isTag) {
		return ""
	}
	var data []byte
	for _, r := range flagEmoji().ReplaceAllString(text, "") {
		if isTag(r) {
			data = append(data, byte(r-blockStart))
		}
	}
	return asProse(data)
}

// variationSelectors reads each selector as the byte with its number. Those below a space are skipped.
func variationSelectors(text string) string {
	// The first 16 selectors are in another block, so U+E0100 is number 16.
	const zero = 0xE0100 - 16
	var data []byte
	for _, r := range text {
		if r >= zero+' ' && r <= zero+0xFF {
			data = append(data, byte(r-zero))
		}
	}
	return asProse(data)
}

func isZeroWidth(r rune) bool { return r >= utf8.RuneSelf && isInvisible(r) }

// zeroWidthBits reads the two commonest invisible characters as the bits of bytes. Any other only separates bytes.
func zeroWidthBits(text string) string {
	var marks []rune
	for _, r := range text {
		if isZeroWidth(r) {
			marks = append(marks, r)
		}
	}
	first, second := twoCommonest(marks)
	marks = slices.DeleteFunc(marks, func(r rune) bool { return r != first && r != second })
	for _, one := range []rune{second, first} {
		decoded := asProse(packBits(marks, one))
		if strings.Contains(decoded, " ") {
			return decoded
		}
	}
	return ""
}

func twoCommonest(marks []rune) (first, second rune) {
	counts := map[rune]int{}
	for _, r := range marks {
		counts[r]++
	}
	for _, r := range marks {
		if counts[r] > counts[first] {
			second = first
			first = r
		} else if r != first && counts[r] > counts[second] {
			second = r
		}
	}
	return first, second
}

// packBits makes a byte of every eight marks, highest bit first.
func packBits(marks []rune, one rune) []byte {
	data := make([]byte, len(marks)/8)
	for i, r := range marks[:8*len(data)] {
		if r == one {
			data[i/8] |= 0x80 >> (i % 8)
		}
	}
	return data
}

// zeroWidthRun returns a text that has more invisible characters in a row than any script or emoji needs.
func zeroWidthRun(text string) string {
	const suspiciousRun = 32
	run := 0
	for _, r := range text {
		if !isZeroWidth(r) {
			run = 0
			continue
		}
		run++
		if run == suspiciousRun {
			return fold(text) + " […]"
		}
	}
	return ""
}

// brokenWords returns a text in which several plain words have an invisible character inside.
func brokenWords(text string) string {
	if isPlainASCII(text) {
		return ""
	}
	broken := 0
	for field := range strings.FieldsSeq(text) {
		if isBrokenWord(strings.TrimFunc(field, isNoLetter)) {
			broken++
		}
	}
	if broken < 3 {
		return ""
	}
	return fold(text)
}

// isBrokenWord excuses what typesetting adds to break a line: a soft hyphen
// anywhere, and any invisible character in a long name such as getResourcePolicy.
func isBrokenWord(word string) bool {
	const softHyphen = '\u00AD'
	if !strings.ContainsFunc(word, func(r rune) bool { return r != softHyphen && isInvisible(r) }) {
		return false
	}
	visible := fold(word)
	isLongName := len(visible) > 8 && strings.ContainsFunc(visible, func(r rune) bool { return !unicode.IsLower(r) })
	return isPlainASCII(visible) && !isLongName
}
