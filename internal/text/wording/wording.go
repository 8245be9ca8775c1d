// Package wording counts and lists things the same way in every message and report.
package wording

import (
	"fmt"
	"strings"
)

// Count writes a number with a noun whose plural ends in s.
func Count(n int, noun string) string { return CountOf(n, noun, noun+"s") }

// CountOf is Count for any other noun.
func CountOf(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// Few lists the first items, up to limit, and counts the rest.
func Few(items []string, limit int) string {
	return FewAs(items, limit, func(item string) string { return item })
}

// FewAs is Few with each listed item as show words it.
func FewAs(items []string, limit int, show func(string) string) string {
	shown := make([]string, min(len(items), limit))
	for i := range shown {
		shown[i] = show(items[i])
	}
	if rest := len(items) - len(shown); rest > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), rest)
	}
	return strings.Join(shown, ", ")
}
