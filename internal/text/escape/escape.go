// Package escape keeps text from configs, servers and feeds inert wherever it is shown.
package escape

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line returns s as one visible line: controls, line breaks and invisible
// characters become Go-style escapes. It suits terminals, logs and commit messages.
func Line(s string) string {
	if !strings.ContainsFunc(s, invisible) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		switch {
		case !invisible(r):
			b.WriteRune(r)
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\t':
			b.WriteString(`\t`)
		case r > 0xFFFF:
			fmt.Fprintf(&b, `\U%08x`, r)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}

// Lines is Line for text whose line breaks are doorman's own.
func Lines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}

func invisible(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7F
	}
	return r == utf8.RuneError || !unicode.IsGraphic(r) ||
		unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// Clip shortens s to at most limit characters, marking the cut.
func Clip(s string, limit int) string {
	if len(s) <= limit || utf8.RuneCountInString(s) <= limit {
		return s
	}
	return string([]rune(s)[:max(limit-1, 0)]) + "…"
}

// Code returns s as a Markdown code span that is also safe in a table cell.
// Forges link no mention, issue, image or URL inside one.
func Code(s string) string {
	if s == "" {
		return ""
	}
	s = strings.ReplaceAll(Line(s), "`", "'")
	// A backslash before the bar would undo the bar's own escape.
	s = strings.ReplaceAll(s, `\|`, `\ |`)
	return "`" + strings.ReplaceAll(s, "|", `\|`) + "`"
}

// Shell returns s as one word of a POSIX shell line.
func Shell(s string) string {
	s = Line(s)
	if s != "" && strings.Trim(s, shellSafe) == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Join returns a command line of words, each quoted as by [Shell] or its like.
func Join(words []string, quote func(string) string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

const shellSafe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@%+,"
