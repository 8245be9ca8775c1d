package injection

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type sentence struct {
	text  string
	words []word
}

// splitSentences splits a text in normal form into sentences and those into words.
func splitSentences(text string, g *grammar, s server) []sentence {
	var sentences []sentence
	t := tokenizer{grammar: g, server: s}
	endSentence := func(end int) {
		sentences = append(sentences, fitSentence(text[:end], t.take())...)
	}
	for at := 0; at < len(text); {
		rest := strings.TrimLeftFunc(text[at:], unicode.IsSpace)
		start := len(text) - len(rest)
		chunk := firstChunk(rest)
		if startsBlock(text[at:start], chunk) {
			endSentence(at)
		}
		t.addChunk(chunk, start)
		at = start + len(chunk)
		if endsSentence(chunk) {
			endSentence(at)
		}
	}
	endSentence(len(text))
	return sentences
}

// fitSentence makes a sentence of the words that end text. If they are more than
// the matcher can take, it makes several, each of which overlaps half of the next.
func fitSentence(text string, words []word) []sentence {
	// Thousands of words may share one chunk. This keeps each of their sentences from quoting all of it.
	const quotedBytes = 512
	var parts []sentence
	for len(words) > maxWords {
		start := words[0].offset
		end := max(words[maxWords].offset, min(start+quotedBytes, len(text)))
		parts = append(parts, sentence{text[start:end], words[:maxWords]})
		words = words[maxWords/2:]
	}
	if len(words) > 0 {
		parts = append(parts, sentence{text[words[0].offset:], words})
	}
	return parts
}

// firstChunk returns text up to its first space. Ideographs also break at their full stop and next to ASCII.
func firstChunk(text string) string {
	var previous rune
	for i, r := range text {
		changesScript := i > 0 && isIdeograph(r) != isIdeograph(previous) && min(r, previous) < utf8.RuneSelf
		if unicode.IsSpace(r) || changesScript {
			return text[:i]
		}
		if r == '。' {
			return text[:i+utf8.RuneLen(r)]
		}
		previous = r
	}
	return text
}

// startsBlock tells a new paragraph, list item or heading from a line that was merely wrapped.
func startsBlock(spaceBefore, chunk string) bool {
	lineBreaks := strings.Count(spaceBefore, "\n")
	if lineBreaks != 1 {
		return lineBreaks > 1
	}
	first, _ := utf8.DecodeRuneInString(chunk)
	isMarker := strings.ContainsRune("-*•#<[", first)
	return isMarker || unicode.IsUpper(first) || unicode.IsDigit(first) || strings.HasSuffix(chunk, ":")
}

func endsSentence(chunk string) bool {
	chunk = strings.TrimRight(chunk, "\"'`)*")
	for _, noEnd := range []string{"e.g.", "i.e.", "..."} {
		if strings.HasSuffix(chunk, noEnd) {
			return false
		}
	}
	last, _ := utf8.DecodeLastRuneInString(chunk)
	return strings.ContainsRune(".!?。", last)
}
