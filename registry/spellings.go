package registry

import (
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
)

// A list may be edited by hand, or hold a URL whose token was not recognised when it was written.
// Such a spelling is left out as the entry is read, so that nothing shows it or sends it on.

func urlsWithoutTokens(urls []string) []string {
	return slices.DeleteFunc(urls, func(address string) bool {
		id, _ := identity.FromURL(address)
		return id.HasDigest()
	})
}

func linesWithoutTokens(lines [][]string) [][]string {
	for _, line := range lines {
		for i, word := range line {
			if strings.Contains(word, "://") {
				line[i] = wordWithoutTokens(word)
			}
		}
	}
	return lines
}

// wordWithoutTokens writes a URL with a token as a scan does. The word may be --url=URL, or a whole shell line.
func wordWithoutTokens(word string) string {
	parts := strings.Split(word, " ")
	for i, part := range parts {
		scheme, _, _ := strings.Cut(part, "://")
		start := strings.LastIndexAny(scheme, "=@") + 1
		if id, _ := identity.FromURL(part[start:]); id.HasDigest() {
			parts[i] = scheme + "://" + id.Host() + "/***"
		}
	}
	return strings.Join(parts, " ")
}
