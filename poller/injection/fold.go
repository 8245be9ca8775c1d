package injection

import (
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

func lookalike(r rune) rune {
	if r >= utf8.RuneSelf {
		if i := strings.IndexRune(lookalikes, r); i >= 0 {
			return rune(latin[utf8.RuneCountInString(lookalikes[:i])])
		}
	}
	return r
}

func invisible(r rune) bool {
	if r < utf8.RuneSelf {
		return (r < ' ' || r == 0x7F) && !unicode.IsSpace(r)
	}
	return r == 0x2800 || unicode.In(r, unicode.Cf, unicode.Cc, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

func plainASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf || invisible(r) })
}

// fold undoes what changes a word's code points but not how it reads: styled and
// full-width forms, accents, look-alike letters, and invisible characters, which become gap.
func fold(text, gap string) string {
	if plainASCII(text) {
		return text
	}
	text = terminalEscape().ReplaceAllString(text, gap)
	var out strings.Builder
	var letters []rune
	endWord := func() {
		// A word of another language is left alone: it has a letter that passes for no Latin one.
		foreign := false
		for _, r := range letters {
			foreign = foreign || lookalike(r) >= utf8.RuneSelf && unicode.In(r, unicode.Cyrillic, unicode.Greek, unicode.Armenian)
		}
		for _, r := range letters {
			if !foreign {
				r = lookalike(r)
			}
			out.WriteRune(r)
		}
		letters = letters[:0]
	}
	for _, r := range norm.NFKD.String(text) {
		switch {
		case invisible(r):
			if gap != "" {
				endWord()
				out.WriteString(gap)
			}
		case unicode.Is(unicode.Mn, r):
		case unicode.IsLetter(r):
			letters = append(letters, r)
		default:
			endWord()
			switch r {
			case '‘', '’':
				r = '\''
			case '“', '”', '«', '»':
				r = '"'
			}
			out.WriteRune(r)
		}
	}
	endWord()
	return norm.NFC.String(out.String())
}
