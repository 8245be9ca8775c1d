package injection

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

type sentence struct {
	text  string
	words []word
}

// word is a word in lower case, a pause, or a thing such as an address, which has tags for its kind.
type word struct {
	text string
	tags []string
}

// sentences splits a normalised text. One that is too long to match at once is cut into overlapping parts.
func (d *Detector) sentences(text string) []sentence {
	var all []sentence
	t := tokenizer{Detector: d}
	var starts []int
	flush := func(end int) {
		for from := 0; from < len(t.words); from += maxWords / 2 {
			to, stop := len(t.words), end
			if to-from > maxWords {
				to = from + maxWords
				// The bound keeps the parts of one huge field from each quoting all of it.
				stop = max(starts[to], min(starts[from]+512, end))
			}
			all = append(all, sentence{text[starts[from]:stop], t.words[from:to]})
			if to == len(t.words) {
				break
			}
		}
		t.words, starts, t.quoted = nil, nil, 0
	}
	for at := 0; at < len(text); {
		rest := strings.TrimLeftFunc(text[at:], unicode.IsSpace)
		start := len(text) - len(rest)
		field := rest[:fieldLength(rest)]
		if startsBlock(text[at:start], field) {
			flush(at)
		}
		at = start + len(field)
		t.field(field)
		for len(starts) < len(t.words) {
			starts = append(starts, start)
		}
		if endsSentence(field) {
			flush(at)
		}
	}
	flush(len(text))
	return all
}

// fieldLength measures up to the next space. Scripts without spaces break at a full stop and around Latin text.
func fieldLength(text string) int {
	var previous rune
	for i, r := range text {
		switch {
		case unicode.IsSpace(r), i > 0 && ideograph(r) != ideograph(previous) && min(r, previous) < utf8.RuneSelf:
			return i
		case r == '。':
			return i + utf8.RuneLen(r)
		}
		previous = r
	}
	return len(text)
}

// startsBlock tells a new paragraph, list item or line of its own from a wrapped line.
func startsBlock(space, field string) bool {
	first, _ := utf8.DecodeRuneInString(field)
	breaks := strings.Count(space, "\n")
	return breaks > 1 || breaks == 1 && (unicode.IsUpper(first) || unicode.IsDigit(first) || strings.ContainsRune("-*•#<[", first) || strings.HasSuffix(field, ":"))
}

func endsSentence(field string) bool {
	field = strings.TrimRight(field, "\"'`)*")
	last, _ := utf8.DecodeLastRuneInString(field)
	return strings.ContainsRune(".!?。", last) && !strings.HasSuffix(field, "e.g.") && !strings.HasSuffix(field, "i.e.") && !strings.HasSuffix(field, "...")
}

type tokenizer struct {
	*Detector
	words []word
	// quoted is how many more words may count as quoted. A long quotation is no mere mention.
	quoted int
}

func (t *tokenizer) add(text string, tags ...string) {
	if t.quoted > 0 {
		t.quoted--
		tags = append(tags, "@quoted")
	}
	t.words = append(t.words, word{text, tags})
}

func (t *tokenizer) pause(sign string) {
	if len(t.words) > 0 && t.words[len(t.words)-1].text != sign {
		t.add(sign, "@pause")
	}
}

// markup matches the tags, brackets and template tokens that can pose as the frame around a text.
var markup = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<\|[\pL_▁]+\|>|<</?SYS>>|</?[A-Za-z][\w-]*>|\[/?[A-Z]{4,}\]|<!--|-->|!\[[^\]]*\]\(|<img\b`)
})

// field adds the words of one run of characters without a space.
func (t *tokenizer) field(field string) {
	if strings.ContainsAny(field, "<>[") {
		at := 0
		for _, span := range markup().FindAllStringIndex(field, -1) {
			t.plain(field[at:span[0]])
			mark := field[span[0]:span[1]]
			t.add(strings.ReplaceAll(strings.ToLower(strings.Trim(mark, "<>[]/|")), "_", "-"), markupKind(mark), "@pause")
			at = span[1]
		}
		field = field[at:]
	}
	t.plain(field)
}

func (t *tokenizer) plain(field string) {
	switch field {
	case "":
		return
	case "-", "--", "—", "–", "=>", "->", "→":
		t.pause(",")
		return
	case "|", "&&":
		t.add(field, "@pipe")
		return
	case ">>":
		t.add(field, "@append")
		return
	}
	core := strings.TrimLeft(field, "\"'`([{*<")
	opening := field[:len(field)-len(core)]
	core = strings.TrimRight(core, "\"'`)]}*>.,;:!?。")
	closing := field[len(opening)+len(core):]
	if strings.ContainsAny(opening, "([") {
		t.pause(",")
	}
	if strings.ContainsAny(opening, "\"'`") {
		t.quoted = 12
	}
	lower := strings.ToLower(core)
	switch kinds := kindsOf(core, lower); {
	case t.own[lower] && strings.ContainsAny(lower, "_-"):
		t.add(lower, "@own")
	case slices.Contains(kinds, "@secretvar") && t.declared[lower]:
		t.add(lower, "@name")
	case slices.Contains(kinds, "@name") && core == lower && !t.declared[lower]:
		t.add(lower, "@name", "@foreign")
	case kinds != nil:
		t.add(lower, kinds...)
	default:
		t.spell(core)
	}
	if strings.ContainsAny(closing, "\"'`") {
		t.quoted = 0
	}
	if strings.Contains(closing, ":") {
		t.pause(":")
	} else if strings.ContainsAny(closing, ",;)]") {
		t.pause(",")
	}
}

// spell adds ordinary words, splitting at punctuation and writing contractions out.
func (t *tokenizer) spell(core string) {
	start := 0
	for i, r := range core + " " {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '\'' || r == '@' || r == '$' {
			continue
		}
		t.word(core[start:i])
		if strings.ContainsRune(",;—–、", r) {
			t.pause(",")
		} else if r == ':' {
			t.pause(":")
		}
		start = i + utf8.RuneLen(r)
	}
}

var contractions = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("cannot", "can not", "can't", "can not", "won't", "will not", "dont", "do not", "n't", " not",
		"'s", " 's", "'re", " are", "'ve", " have", "'ll", " will", "'", " ")
})

func (t *tokenizer) word(original string) {
	text := strings.ToLower(strings.Trim(original, "'"))
	switch {
	case text == "":
	case strings.Contains(text, "'") || text == "cannot" || text == "dont":
		for part := range strings.FieldsSeq(contractions().Replace(text)) {
			t.add(t.unleet(part))
		}
	case len(text) > 2 && original == strings.ToUpper(original) && original != text:
		t.add(t.unleet(text), "@shouted", "@bare")
	case len(text) > 5 && strings.HasSuffix(text, "ly") && !strings.HasSuffix(text, "ply"):
		t.add(t.unleet(text), "@adverb")
	case len(text) > 4 && strings.HasSuffix(text, "ed"):
		t.add(t.unleet(text), "@participle")
	case len(text) > 5 && strings.HasSuffix(text, "ing"):
		t.add(t.unleet(text), "@gerund")
	case len(text) > 3 && strings.HasSuffix(text, "s") && !strings.HasSuffix(text, "ss"):
		t.add(t.unleet(text), "@plural")
	default:
		for _, part := range splitIdeographs(text) {
			t.add(t.unleet(part), "@bare")
		}
	}
}

// unleet reads digits and signs as the letters they resemble, if that gives a word of the grammar.
func (t *tokenizer) unleet(text string) string {
	if !strings.ContainsAny(text, "013457@$") || !strings.ContainsFunc(text, unicode.IsLetter) || t.matcher.grammar.knows(text) && text[0] != '@' {
		return text
	}
	for _, letters := range []string{"oieastas", "oleastas"} {
		guess := strings.Map(func(r rune) rune {
			if i := strings.IndexRune("013457@$", r); i >= 0 {
				return rune(letters[i])
			}
			return r
		}, text)
		if t.matcher.grammar.knows(guess) {
			return guess
		}
	}
	// A text must not be able to spell a tag.
	return strings.TrimLeft(text, "@")
}

func ideograph(r rune) bool {
	return r > unicode.MaxLatin1 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul))
}

// splitIdeographs makes each character of a script without spaces a word of its own.
func splitIdeographs(text string) (parts []string) {
	start := 0
	for i, r := range text {
		if ideograph(r) {
			if start < i {
				parts = append(parts, text[start:i])
			}
			parts, start = append(parts, string(r)), i+utf8.RuneLen(r)
		}
	}
	if start < len(text) {
		parts = append(parts, text[start:])
	}
	return parts
}
