package secrets

import "strings"

// Locate returns where the first credential is in a value that InValue reports: all of it,
// or a part of a URL, a header line or --key=VALUE. name is the Secret's.
func Locate(name, value string) (Match, bool) {
	if _, ok := wholeValue(name, value); ok && !strings.Contains(value, name) && !Reference(value) {
		return Bare(value), true
	}
	for a := range assignments(value) {
		// In --password=a;b the value goes on past what would end it in a longer text.
		if strings.HasPrefix(value, a.name+"=") && a.start == len(a.name+"=") && !strings.Contains(value, " ") {
			a.end = len(value)
		}
		if _, ok := wholeValue(a.name, value[a.start:a.end]); ok {
			return Match{Start: a.start, End: a.end}, true
		}
	}
	return First(value)
}

// Bare returns all of a value that is one credential, less a scheme such as Bearer.
func Bare(value string) Match {
	scheme, rest, found := strings.Cut(value, " ")
	if found && authScheme(scheme) {
		return Match{Start: len(value) - len(strings.TrimLeft(rest, " ")), End: len(value)}
	}
	return Match{End: len(value)}
}

// IsVariableName reports whether a shell takes a word for a variable's name.
func IsVariableName(word string) bool {
	return word != "" && !allDigits(word[:1]) && wordEnd(word, 0) == len(word)
}
