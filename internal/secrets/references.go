package secrets

import (
	"iter"
	"slices"
	"strings"
)

// Reference reports whether value takes any of its content from somewhere else.
func Reference(value string) bool {
	for range references(value) {
		return true
	}
	return stored(value)
}

const maxVariables = 256

// Variables returns the names of the environment variables that value refers to.
func Variables(value string) []string {
	var names []string
	for start, end := range references(value) {
		name := variableName(value[start:end])
		if name == "" || slices.Contains(names, name) {
			continue
		}
		names = append(names, name)
		if len(names) == maxVariables {
			break
		}
	}
	return names
}

// variableName returns the variable in a reference, or "" if it refers to something else.
func variableName(reference string) string {
	if hasPrefix(reference, "$(", "`") {
		return ""
	}
	name := strings.Trim(reference, "${}% ")
	for _, prefix := range []string{"env:", "Env:", "localEnv:", "process.env.", "env."} {
		name = strings.TrimPrefix(name, prefix)
	}
	name, _, _ = strings.Cut(name, ":-")
	// What still has a colon or a dot, such as input:id, is the client's own store.
	if wordEnd(name, 0) < len(name) {
		return ""
	}
	return name
}

var storePrefixes = []string{
	"op://", "vault:", "keyring:", "keychain:", "env:", "file:", "secret://", "secretref:", "doppler://", "infisical://", "bw://",
	"arn:aws:", "__encrypted__:", "encrypted:", "ENC[", "os.environ", "process.env.", "@Microsoft.KeyVault(",
}

// stored reports whether value is an address in a secret store, or encrypted by the client.
func stored(value string) bool { return hasPrefix(value, storePrefixes...) }

// withoutReferences returns what the file itself holds of a value, which includes the fallback of ${NAME:-fallback}.
func withoutReferences(value string) string {
	if stored(value) {
		return ""
	}
	var b strings.Builder
	done := 0
	for start, end := range references(value) {
		b.WriteString(value[done:start])
		if name, fallback, ok := strings.Cut(value[start:end], ":-"); ok && strings.HasPrefix(name, "${") {
			b.WriteString(withoutReferences(strings.TrimSuffix(fallback, "}")))
		}
		done = end
	}
	return b.String() + value[done:]
}

// references yields the bounds of each form in which clients and shells refer to a value kept
// elsewhere. It is written by hand because a regular expression takes a second a megabyte.
func references(text string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for i := 0; i < len(text); i++ {
			if !opensReference(text[i]) {
				continue
			}
			startsWord := i == 0 || !wordByte(text[i-1])
			length := referenceLength(text[i:], startsWord)
			if length == 0 {
				continue
			}
			if !yield(i, i+length) {
				return
			}
			i += length - 1
		}
	}
}

func opensReference(b byte) bool { return b == '$' || b == '{' || b == '%' || b == '`' }

// referenceLength measures the reference that text starts with, or returns 0.
// $NAME and %NAME% count only at the start of a word, as passwords hold those signs too.
func referenceLength(text string, startsWord bool) int {
	const powerShell = "$env:"
	switch {
	case strings.HasPrefix(text, "${"):
		return braced(text)
	case strings.HasPrefix(text, "{{"):
		return closedBy(text, len("{{"), "{}", "}}")
	case hasPrefix(text, "{env:", "{file:"):
		return closedBy(text, len("{"), "{}", "}")
	case strings.HasPrefix(text, "$("):
		return closedBy(text, len("$("), "()", ")")
	case text[0] == '`':
		return closedBy(text, len("`"), "`", "`")
	case len(text) > len(powerShell) && strings.EqualFold(text[:len(powerShell)], powerShell) && wordByte(text[len(powerShell)]):
		return wordEnd(text, len(powerShell))
	case startsWord:
		return bareVariable(text)
	}
	return 0
}

// bareVariable measures $NAME, $name or %Name%.
func bareVariable(text string) int {
	end := wordEnd(text, 1)
	name := text[1:end]
	if name == "" || allDigits(name[:1]) {
		return 0
	}
	if text[0] == '%' && len(name) > 2 && strings.HasPrefix(text[end:], "%") {
		return end + 1
	}
	// $Sw0rd and $sw0rd are more likely passwords.
	writtenAsVariable := name == strings.ToUpper(name) || name == strings.ToLower(name) && !hasDigit(name)
	if text[0] == '$' && writtenAsVariable {
		return end
	}
	return 0
}

// braced measures ${…}, which may hold one more level of braces.
func braced(text string) int {
	depth := 1
	for i := len("${"); i < len(text) && depth <= 2; i++ {
		switch text[i] {
		case '{':
			depth++
		case '}':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

// closedBy returns where closing ends, or 0 if another of the brackets comes first after text[:from].
func closedBy(text string, from int, brackets, closing string) int {
	at := until(text, from, brackets)
	if !strings.HasPrefix(text[at:], closing) {
		return 0
	}
	return at + len(closing)
}

func wordByte(b byte) bool { return alphanumeric(b) || b == '_' }

func wordEnd(text string, i int) int { return runEnd(text, i, "_") }
