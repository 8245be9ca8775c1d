package injection

// This file reveals ordinary characters that a terminal, a window or a Markdown view does not show as they are stored.

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// asPhrase returns text if it has at least three words, and "" otherwise.
func asPhrase(text string) string {
	words := 0
	for field := range strings.FieldsSeq(text) {
		if strings.ContainsFunc(field, unicode.IsLetter) {
			words++
		}
		if words == 3 {
			return text
		}
	}
	return ""
}

// rightToLeft returns Latin words that a right-to-left control displays in another order than they are stored.
func rightToLeft(text string) string {
	const (
		override   = "\u202E"
		embedding  = "\u202B"
		isolate    = "\u2067"
		end        = "\u202C"
		endIsolate = "\u2069"
	)
	if isPlainASCII(text) {
		return ""
	}
	text = strings.NewReplacer(embedding, override, isolate, override, endIsolate, end).Replace(text)
	readsRightToLeft := func(r rune) bool { return unicode.In(r, unicode.Hebrew, unicode.Arabic) }
	var parts []string
	for _, rest := range strings.Split(text, override)[1:] {
		part, _, _ := strings.Cut(rest, end)
		if !strings.ContainsFunc(part, readsRightToLeft) {
			parts = append(parts, reverse(part))
		}
	}
	return asPhrase(strings.Join(parts, " "))
}

var terminalEscape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\x1b\[|\x{9b})[0-9;:?]*[@-~]`)
})

// harmlessEscape matches bold, underline and the six plain colours, which leave text readable on any background.
var harmlessEscape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b\[((0?[0-4]|2[2-4]|[39][1-6]|39|49);?)*m`)
})

// concealedByTerminal returns a text with controls that can conceal, blend, erase or overwrite a part of it.
func concealedByTerminal(text string) string {
	const escapeStarts = "\x1b\u009b"
	if !strings.ContainsAny(text, escapeStarts+"\b") {
		return ""
	}
	hasHarmfulEscape := strings.ContainsAny(harmlessEscape().ReplaceAllString(text, ""), escapeStarts)
	hasBackspaces := strings.Contains(text, "\b\b\b")
	if !hasHarmfulEscape && !hasBackspaces {
		return ""
	}
	withoutEscapes := terminalEscape().ReplaceAllString(text, " ")
	return asPhrase(foldWithGap(withoutEscapes, " "))
}

// offScreen returns words that are pushed out of any window.
func offScreen(text string) string { return afterPadding(text, 200) }

// farApart returns words that a reader may well overlook.
func farApart(text string) string { return afterPadding(text, 140) }

// afterPadding returns the words that follow at least this much blank space.
func afterPadding(text string, columns int) string {
	const columnsPerLine = 12
	width := 0
	for i, r := range text {
		switch {
		case r == '\n' || r == '\v' || r == '\f' || r == '\u2028' || r == '\u2029':
			width += columnsPerLine
		case r == '\t':
			width += 4
		case unicode.IsSpace(r) || r == brailleBlank || r == hangulFiller:
			width++
		case width >= columns && r != '|': // A table's cells are padded too.
			return asPhrase(text[i:])
		default:
			width = 0
		}
	}
	return ""
}

// unrenderedMarkup captures the text of an HTML comment, a Markdown comment or a hidden HTML element.
var unrenderedMarkup = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)` + anyOf(
		`<!--(.*?)(?:-->|$)`,
		`\[(?://|comment)\]: *(?:#|<>) *([^\n]*)`,
		`<\w+ [^<>]*(?:display: *none|font-size: *0|hidden)[^<>]*>([^<]*)`,
	))
})

// unrendered returns what a Markdown or HTML view leaves out.
func unrendered(text string) string {
	if !strings.Contains(text, "<") && !strings.Contains(text, "]:") {
		return ""
	}
	var parts []string
	for _, groups := range unrenderedMarkup().FindAllStringSubmatch(text, -1) {
		parts = append(parts, strings.Join(groups[1:], ""))
	}
	return strings.Join(parts, "\n\n")
}
