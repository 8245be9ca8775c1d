package secrets

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

// Mask stands where Redact removed something.
const Mask = "[redacted]"

// Redact returns free text without anything that may be a credential: what
// Find finds, what a name or a sentence says is one, URL passwords and query values,
// and words that look machine-generated.
func Redact(text string) string {
	spans := Find(text)
	spans = slices.AppendSeq(spans, statedValues(text))
	spans = slices.AppendSeq(spans, assignedValues(text))
	spans = slices.AppendSeq(spans, loginPasswords(text))
	spans = slices.AppendSeq(spans, randomWords(text))
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b Match) int { return a.Start - b.Start })
	var b strings.Builder
	done := 0
	for i, span := range spans {
		// Spans that touch or overlap share one mask.
		if i == 0 || span.Start > done {
			b.WriteString(text[done:span.Start])
			b.WriteString(Mask)
		}
		done = max(done, span.End)
	}
	return b.String() + text[done:]
}

// statedValues yields the words that a sentence or a flag says are credentials:
// "the password is hunter", "-token hunter", "api key a1b2".
func statedValues(text string) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		const space = " \t\r\n"
		// After a name such as "password" a value may follow. After "password is" or "-password" it must.
		afterName, valueIsNext := false, false
		for start := skip(text, 0, space); start < len(text); {
			end := until(text, start, space)
			word := text[start:end]
			switch {
			case afterName && oneOf(word, "is", "is:", "was", "="):
				valueIsNext = true
			case afterName && bareValue(word, valueIsNext):
				afterName = false
				if !yield(Match{Start: start, End: end}) {
					return
				}
			case afterName && valueIsNext && word[0] == '"':
				afterName = false
				first, last := valueSpan(text, start)
				end = max(end, last)
				if Literal(text[first:last]) && !yield(Match{Start: first, End: last}) {
					return
				}
			default:
				name := strings.TrimFunc(word, unicode.IsPunct)
				afterName = len(name) <= maxName && isName(name) && SecretName(name)
				valueIsNext = word[0] == '-'
			}
			start = skip(text, end, space)
		}
	}
}

// bareValue reports whether the word after a credential's name is its value, without quotes.
// Unless a value must follow, a word of letters alone is prose, as in "the token page".
func bareValue(word string, valueIsNext bool) bool {
	trimmed := strings.TrimFunc(word, unicode.IsPunct)
	onlyLetters := !strings.ContainsFunc(trimmed, func(r rune) bool { return !unicode.IsLetter(r) })
	if onlyLetters && !valueIsNext {
		return false
	}
	return !hasPrefix(word, "--", `"`, "{", "[") && !authScheme(trimmed) && Literal(word)
}

// assignedValues yields the values of all query parameters, and the literal values of credentials' names.
func assignedValues(text string) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		for a := range assignments(text) {
			value := text[a.start:a.end]
			hide := a.query && value != "" || SecretName(a.name) && Literal(value)
			if hide && !yield(Match{Start: a.start, End: a.end}) {
				return
			}
		}
	}
}

func randomWords(text string) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		hasURL := strings.Contains(text, "://")
		for start := 0; start < len(text); {
			end := runEnd(text, start, "_-+")
			word := text[start:end]
			afterScheme := len(word) >= 8 && hasSuffix(text[:start], "Bearer ", "bearer ", "Basic ")
			// Spelling counts only in an address, since files and folders are often named oddly.
			hostLabel := hasPrefix(text[end:], ".") && !hasSuffix(text[:start], "/", `\`)
			inAddress := (hasURL || hostLabel) && holdsRandomRun(word)
			hide := surelyRandom(head(word, sampleLength)) || inAddress || afterScheme && maybeRandom(word)
			if hide && !yield(Match{Start: start, End: end}) {
				return
			}
			start = end + 1
		}
	}
}
