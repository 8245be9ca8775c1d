// Package star matches text against a pattern in which only * is special.
package star

import "strings"

// Match reports whether text is pattern, with any text in the place of each *.
func Match(pattern, text string) bool {
	literal, pattern, hasStar := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, literal)
	if !ok || !hasStar {
		return ok && text == ""
	}
	for {
		literal, pattern, hasStar = strings.Cut(pattern, "*")
		if !hasStar {
			return strings.HasSuffix(text, literal)
		}
		_, text, ok = strings.Cut(text, literal)
		if !ok {
			return false
		}
	}
}
