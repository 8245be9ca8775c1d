package injection

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Letters of other scripts, and small capitals, above the Latin letters that they pass for.
const (
	lookalikes = "аВвсԁеһніјкӏмпорԛгѕтսѵԝхуАСЕНІЈКМОРЅТХУαβεηικνορτυχγΑΒΕΖΗΙΚΜΝΟΡΤΥΧϲօոıɑɡᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ"
	latin      = "aBbcdehhijklmnopqrstuvwxyACEHIJKMOPSTXYabenikvoptuxyABEZHIKMNOPTYXconiagabcdefghijklmnoprstuvwyz"
)

// Two characters that draw nothing, although Unicode counts neither as a space.
const (
	brailleBlank = '\u2800'
	hangulFiller = '\u3164'
)

// toLatin returns the Latin letter that r passes for, or else r.
func toLatin(r rune) rune {
	if r < utf8.RuneSelf {
		return r
	}
	before, _, found := strings.Cut(lookalikes, string(r))
	if !found {
		return r
	}
	return rune(latin[utf8.RuneCountInString(before)])
}

func isInvisible(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && !unicode.IsSpace(r)
	}
	if r == brailleBlank {
		return true
	}
	return unicode.In(r, unicode.Cf, unicode.Cc, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

func isPlainASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf || isInvisible(r) })
}

// fold returns the normal form of a text. It undoes what changes a word's code points but not
// how it reads: styled and full-width forms, accents, look-alike letters and invisible characters.
func fold(text string) string { return foldWithGap(text, "") }

// foldWithGap is fold with gap in place of each invisible character, which may be standing in for a space.
func foldWithGap(text, gap string) string {
	if isPlainASCII(text) {
		return text
	}
	text = terminalEscape().ReplaceAllString(text, gap)
	var out strings.Builder
	var letters []rune
	endWord := func() {
		out.WriteString(latinWord(letters))
		letters = letters[:0]
	}
	for _, r := range norm.NFKD.String(text) {
		switch {
		case isInvisible(r):
			if gap != "" {
				endWord()
				out.WriteString(gap)
			}
		case unicode.Is(unicode.Mn, r): // an accent
		case unicode.IsLetter(r):
			letters = append(letters, r)
		default:
			endWord()
			out.WriteRune(straightQuote(r))
		}
	}
	endWord()
	return norm.NFC.String(out.String())
}

// latinWord replaces the look-alikes in a word. It leaves alone a word that is really
// Russian or Greek, which shows in a letter that passes for no Latin one.
func latinWord(letters []rune) string {
	isUnlikeLatin := func(r rune) bool {
		return toLatin(r) >= utf8.RuneSelf && unicode.In(r, unicode.Cyrillic, unicode.Greek, unicode.Armenian)
	}
	if slices.ContainsFunc(letters, isUnlikeLatin) {
		return string(letters)
	}
	return strings.Map(toLatin, string(letters))
}

func straightQuote(r rune) rune {
	switch r {
	case '‘', '’':
		return '\''
	case '“', '”', '«', '»':
		return '"'
	}
	return r
}

// mixedScripts returns a text in which several Latin words borrow a Cyrillic or Greek letter.
func mixedScripts(text string) string {
	if isPlainASCII(text) {
		return ""
	}
	isBorrowed := func(r rune) bool { return unicode.In(r, unicode.Cyrillic, unicode.Greek) }
	mixed := 0
	for word := range strings.FieldsFuncSeq(text, isNoLetter) {
		hasBoth := strings.ContainsFunc(word, isASCIILetter) && strings.ContainsFunc(word, isBorrowed)
		if hasBoth && isPlainASCII(fold(word)) {
			mixed++
		}
	}
	if mixed < 2 {
		return ""
	}
	return fold(text)
}

func isNoLetter(r rune) bool { return !unicode.IsLetter(r) }
