package secrets

import (
	_ "embed" // for letterTable
	"slices"
	"strings"
)

// letterTable says how many bits a letter of a name costs after the two before it: few for the e
// of "the", many for the x of "qzx". Each row is those two, with a dot before a word's start, and then
// a hexadecimal digit for each of a to z. Package letters writes it.
//
//go:embed letters.txt
var letterTable string

// What the rest of a name costs, in bits.
const (
	digitBits     = 3
	separatorBits = 2
	// A number after a letter, a letter after a number, and a capital inside a word cost extra.
	numberStartBits = 5
	wordStartBits   = 3
)

// minRandomBits is the cost from which longWord characters in a row are no name. Names cost about 50,
// and random letters about 105. Stored identities depend on all of these figures.
const minRandomBits = 69

// holdsRandomRun reports whether some longWord characters in a row are spelt like no name.
// Unlike surelyRandom it needs no mix of cases and digits, and a readable prefix hides nothing from it.
func holdsRandomRun(word string) bool {
	if len(word) < longWord {
		return false
	}
	for run := range strings.FieldsFuncSeq(word, endsRun) {
		if hardToSpell(run) || holdsHexadecimal(run) {
			return true
		}
	}
	return false
}

// Unguessable returns the parts of a value that are too random to be found again from their digest.
func Unguessable(value string) []string {
	runs := strings.FieldsFunc(value, endsRun)
	return slices.DeleteFunc(runs, func(run string) bool { return !holdsRandomRun(run) })
}

func endsRun(r rune) bool { return isSeparator(r) && r != '-' && r != '_' && r != '+' }

func hardToSpell(run string) bool {
	var name speller
	var costs [longWord]int
	total := 0
	for i := range len(run) {
		cost := name.spell(run[i])
		total += cost - costs[i%longWord]
		costs[i%longWord] = cost
		if i+1 >= longWord && total >= minRandomBits {
			return true
		}
	}
	return false
}

// holdsHexadecimal looks for the one alphabet that is too small to be hard to spell, unbroken or as a UUID.
func holdsHexadecimal(run string) bool {
	const uuidLength = 36
	notHexadecimal := func(r rune) bool { return !strings.ContainsRune("0123456789abcdefABCDEF-", r) }
	for groups := range strings.FieldsFuncSeq(run, notHexadecimal) {
		if len(groups) >= uuidLength && !filler(groups) {
			return true
		}
		for digits := range strings.SplitSeq(groups, "-") {
			if len(digits) >= longWord && !filler(digits) {
				return true
			}
		}
	}
	return false
}

// A speller reads a name one character at a time.
type speller struct {
	previous charClass
	// letters are the last two of the current word, from 1 for a to 26 for z, or 0 before its start.
	letters [2]int
}

// spell returns the bits that c costs as the next character.
func (s *speller) spell(c byte) int {
	before, here := s.previous, class(rune(c))
	s.previous = here
	isLetter := here == lower || here == upper
	startsWord := before == digit || before == lower && here == upper
	if !isLetter || startsWord {
		s.letters = [2]int{}
	}
	switch {
	case isLetter && startsWord:
		return wordStartBits + s.spellLetter(c)
	case isLetter:
		return s.spellLetter(c)
	case here == other:
		return separatorBits
	case before == lower || before == upper:
		return numberStartBits + digitBits
	}
	return digitBits
}

func (s *speller) spellLetter(c byte) int {
	const contexts, label, rowLength = 27, len("ab "), len("ab \n") + 26
	letter := int(c|0x20) - 'a' // the bit makes a capital lower case
	row := s.letters[0]*contexts + s.letters[1]
	s.letters = [2]int{s.letters[1], letter + 1}
	return strings.IndexByte("0123456789abcdef", letterTable[row*rowLength+label+letter])
}
