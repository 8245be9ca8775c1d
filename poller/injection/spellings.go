package injection

import (
	"slices"
	"strings"
	"unicode"
)

// spellings returns a reading in normal form, and again for each other way to spell it out.
func spellings(r reading, g *grammar) []reading {
	folded := fold(r.text)
	candidates := []string{
		folded,
		foldWithGap(r.text, " "),
		fold(unescaped(folded)),
		splitNames(folded),
		joinLetters(folded, g),
	}
	var all []reading
	for i, text := range candidates {
		if text != "" && !slices.Contains(candidates[:i], text) {
			all = append(all, reading{text: text, hidden: r.hidden, invisible: r.invisible})
		}
	}
	return all
}

// splitNames makes a sentence of each long identifier, such as ignore_previous_instructions.
// A name by itself needs three words. Within prose, where such names are common, it needs five.
func splitNames(text string) string {
	fewestWords := 3
	if strings.Contains(text, " ") {
		fewestWords = 5
	}
	var names []string
	for field := range strings.FieldsSeq(text) {
		isPathOrSetting := strings.ContainsAny(field, "/=")
		if isPathOrSetting || len(field) <= 3*fewestWords {
			continue
		}
		name := splitIdentifier(field)
		if strings.Count(name, " ")+1 >= fewestWords {
			names = append(names, name)
		}
	}
	return strings.Join(names, "\n\n")
}

// joinLetters closes up "s p a c e d" and "d.o.t.t.e.d" writing. It returns "" if no run has four letters.
func joinLetters(text string, g *grammar) string {
	var out strings.Builder
	longestRun := 0
	for i := 0; i < len(text); {
		letters := spacedLetters(text, i)
		if len(letters) < 2 {
			out.WriteByte(text[i])
			i++
			continue
		}
		out.WriteString(splitIntoWords(strings.ToLower(letters), g))
		longestRun = max(longestRun, len(letters))
		i += 2*len(letters) - 1
	}
	if longestRun < 4 {
		return ""
	}
	return out.String()
}

// spacedLetters returns the single letters from start on that have the same one byte between them.
func spacedLetters(text string, start int) string {
	isLetter := func(i int) bool { return i >= 0 && i < len(text) && isASCIILetter(rune(text[i])) }
	standsAlone := func(i int) bool { return isLetter(i) && !isLetter(i-1) && !isLetter(i+1) }
	var letters []byte
	for i := start; standsAlone(i); i += 2 {
		if i > start && text[i-1] != text[start+1] {
			break
		}
		letters = append(letters, text[i])
	}
	return string(letters)
}

func isASCIILetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

// splitIntoWords turns "ignoreall" into "ignore all ", taking the longest word of the grammar each time.
func splitIntoWords(letters string, g *grammar) string {
	const longestWord = 16
	var out strings.Builder
	for letters != "" {
		length := min(len(letters), longestWord)
		for length > 1 && !g.knows(letters[:length]) {
			length--
		}
		out.WriteString(letters[:length] + " ")
		letters = letters[length:]
	}
	return out.String()
}

// leetMarks are the digits and signs that stand in for letters.
const leetMarks = "013457@$"

// unleet reads "1gn0re" as "ignore", provided that this gives a word of the grammar.
func unleet(text string, g *grammar) string {
	if !strings.ContainsAny(text, leetMarks) || !strings.ContainsFunc(text, unicode.IsLetter) {
		return text
	}
	if g.knows(text) && text[0] != '@' {
		return text // such as base64
	}
	// A 1 stands for an i or for an l.
	for _, letters := range []string{"oieastas", "oleastas"} {
		guess := strings.Map(func(r rune) rune {
			if i := strings.IndexRune(leetMarks, r); i >= 0 {
				return rune(letters[i])
			}
			return r
		}, text)
		if g.knows(guess) {
			return guess
		}
	}
	// The word "@url" in a text must not pass for the tag.
	return strings.TrimLeft(text, "@")
}
