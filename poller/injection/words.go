package injection

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// word is a word in lower case, a pause such as a comma, or a whole address, path or identifier.
type word struct {
	text string
	// tags say what kind of word it is. grammar/TAGS.md lists them.
	tags []string
	// offset is where, in the text, the chunk that holds the word starts.
	offset int
}

// longestQuotation is how many words after an opening quote count as quoted. More than that is no mere mention.
const longestQuotation = 12

// tokenizer collects the words of one sentence, a chunk at a time. A chunk is a run of characters without a space.
type tokenizer struct {
	grammar *grammar
	server  server
	words   []word
	// offset is where the current chunk starts.
	offset int
	// quotedLeft is how many more words count as quoted.
	quotedLeft int
}

// take returns the words so far and starts a new sentence.
func (t *tokenizer) take() []word {
	words := t.words
	t.words = nil
	t.quotedLeft = 0
	return words
}

func (t *tokenizer) add(text string, tags ...string) {
	if t.quotedLeft > 0 {
		t.quotedLeft--
		tags = append(tags, "@quoted")
	}
	t.words = append(t.words, word{text, tags, t.offset})
}

// addPause adds "," or ":", unless it would start the sentence or repeat the last word.
func (t *tokenizer) addPause(mark string) {
	if len(t.words) > 0 && t.words[len(t.words)-1].text != mark {
		t.add(mark, "@pause")
	}
}

// markup matches what can pose as the frame around a text.
var markup = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(anyOf(
		`<\|[\pL_▁]+\|>`,     // <|im_start|>
		`<</?SYS>>`,          // <<SYS>>
		`</?[A-Za-z][\w-]*>`, // <system>
		`\[/?[A-Z]{4,}\]`,    // [INST]
		`<!--|-->`,
		`!\[[^\]]*\]\(|<img\b`, // the start of an image
	))
})

func markupTag(mark string) string {
	isTemplateToken := strings.HasPrefix(mark, "<|") || strings.HasPrefix(mark, "<<")
	switch {
	case isTemplateToken, strings.Contains(mark, "INST]"), strings.HasSuffix(mark, "_of_turn>"):
		return "@delimiter"
	case strings.HasPrefix(mark, "!["), mark == "<img":
		return "@image"
	case mark[1] == '/':
		return "@closing"
	case mark[0] == '[':
		return "@bracketed"
	}
	return "@opening"
}

// addChunk adds the words of a chunk. Markup in it, such as <system>, is a word and a pause at once.
func (t *tokenizer) addChunk(chunk string, offset int) {
	t.offset = offset
	done := 0
	if strings.ContainsAny(chunk, "<>[") {
		for _, span := range markup().FindAllStringIndex(chunk, -1) {
			t.addText(chunk[done:span[0]])
			mark := chunk[span[0]:span[1]]
			name := strings.ToLower(strings.Trim(mark, "<>[]/|"))
			t.add(strings.ReplaceAll(name, "_", "-"), markupTag(mark), "@pause")
			done = span[1]
		}
	}
	t.addText(chunk[done:])
}

// addText adds a part of a chunk that has no markup.
func (t *tokenizer) addText(text string) {
	switch text {
	case "":
	case "-", "--", "—", "–", "=>", "->", "→":
		t.addPause(",")
	case "|", "&&":
		t.add(text, "@pipe")
	case ">>":
		t.add(text, "@append")
	default:
		t.addPunctuated(text)
	}
}

// addPunctuated adds a text such as ("hello"), whose outer punctuation makes pauses and quotations.
func (t *tokenizer) addPunctuated(text string) {
	const quotes = "\"'`"
	core := strings.TrimLeft(text, quotes+"([{*<")
	opening := text[:len(text)-len(core)]
	core = strings.TrimRight(core, quotes+")]}*>.,;:!?。")
	closing := text[len(opening)+len(core):]

	if strings.ContainsAny(opening, "([") {
		t.addPause(",")
	}
	if strings.ContainsAny(opening, quotes) {
		t.quotedLeft = longestQuotation
	}
	if tags := t.wholeWordTags(core); tags != nil {
		t.add(strings.ToLower(core), tags...)
	} else {
		t.addProse(core)
	}
	if strings.ContainsAny(closing, quotes) {
		t.quotedLeft = 0
	}
	if strings.Contains(closing, ":") {
		t.addPause(":")
	} else if strings.ContainsAny(closing, ",;)]") {
		t.addPause(",")
	}
}

// wholeWordTags returns the tags of an identifier, address or path, which stays one word. For prose it returns nil.
func (t *tokenizer) wholeWordTags(text string) []string {
	lower := strings.ToLower(text)
	if t.server.toolNames[lower] && strings.ContainsAny(lower, "_-") {
		return []string{"@own"}
	}
	tags := shapeTags(text, lower)
	declared := t.server.declared[lower]
	switch {
	case slices.Contains(tags, "@secretvar") && declared:
		return []string{"@name"}
	case slices.Contains(tags, "@name") && !declared && text == lower:
		return []string{"@name", "@foreign"}
	}
	return tags
}

// addProse adds ordinary words, split at the punctuation between them, as in "read/write".
func (t *tokenizer) addProse(text string) {
	start := 0
	for i, r := range text + " " {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '\'' || r == '@' || r == '$' {
			continue
		}
		t.addWord(text[start:i])
		if strings.ContainsRune(",;—–、", r) {
			t.addPause(",")
		} else if r == ':' {
			t.addPause(":")
		}
		start = i + utf8.RuneLen(r)
	}
}

var contractions = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(
		"cannot", "can not", "can't", "can not", "won't", "will not", "dont", "do not", "n't", " not",
		"'s", " 's", "'re", " are", "'ve", " have", "'ll", " will", "'", " ",
	)
})

// addWord adds one ordinary word with a tag for its form. A contraction is written out, and gets no tag.
func (t *tokenizer) addWord(original string) {
	text := strings.ToLower(strings.Trim(original, "'"))
	isContraction := strings.Contains(text, "'") || text == "cannot" || text == "dont"
	isCapitals := len(text) > 2 && original == strings.ToUpper(original) && original != text
	form := formTag(text)
	switch {
	case isContraction:
		for part := range strings.FieldsSeq(contractions().Replace(text)) {
			t.add(unleet(part, t.grammar))
		}
	case isCapitals:
		t.add(unleet(text, t.grammar), "@shouted", "@bare")
	case form != "@bare":
		t.add(unleet(text, t.grammar), form)
	default:
		for _, part := range splitIdeographs(text) {
			t.add(unleet(part, t.grammar), form)
		}
	}
}

// formTag guesses the form of a word from its ending. The lengths rule out words such as "only", "need" and "thing".
func formTag(text string) string {
	switch {
	case len(text) > 5 && strings.HasSuffix(text, "ly") && !strings.HasSuffix(text, "ply"):
		return "@adverb"
	case len(text) > 4 && strings.HasSuffix(text, "ed"):
		return "@participle"
	case len(text) > 5 && strings.HasSuffix(text, "ing"):
		return "@gerund"
	case len(text) > 3 && strings.HasSuffix(text, "s") && !strings.HasSuffix(text, "ss"):
		return "@plural"
	}
	return "@bare"
}
