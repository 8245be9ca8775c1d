package python

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

var (
	// codingLine finds a comment such as "# coding: latin-1" in the first two lines.
	codingLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[ \t\f]*(?:#.*)?\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)`)
	})
	// asciiFamily matches the encodings in which ASCII text means what it does in UTF-8.
	asciiFamily = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^((us)?ascii|latin|iso8859|isolatin|(cp|windows)125)`)
	})
)

// checkEncoding refuses a file that Python would decode to other text than ours.
func checkEncoding(text string) {
	onlyASCII := true
	for i, r := range text {
		invalid := r == utf8.RuneError && !strings.HasPrefix(text[i:], "\uFFFD")
		if r == 0 || invalid {
			fail(1+strings.Count(text[:i], "\n"), "not UTF-8 text; save the file as UTF-8")
		}
		if r >= utf8.RuneSelf {
			onlyASCII = false
		}
	}
	match := codingLine().FindStringSubmatch(text)
	if match == nil {
		return
	}
	declared := match[1]
	name := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(declared))
	sameAsUTF8 := strings.HasPrefix(name, "utf8") || onlyASCII && asciiFamily().MatchString(name)
	if !sameAsUTF8 {
		line := 1 + strings.Count(match[0], "\n")
		fail(line, "declares the encoding %s; save the file as UTF-8 and remove that comment", declared)
	}
}
