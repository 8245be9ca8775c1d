package launch

import "strings"

// cutVersion splits name@version at the first @ that does not start a scope.
func cutVersion(spec string) (name, version string) {
	if spec == "" {
		return "", ""
	}
	rest, version, _ := strings.Cut(spec[1:], "@")
	return spec[:1] + rest, version
}

// bareVersion drops the v or = that may stand before an exact version.
func bareVersion(version string) string { return strings.TrimLeft(version, "=v") }

// isExactVersion reports whether a version is x.y.z, with any pre-release or build part.
func isExactVersion(version string) bool {
	if strings.ContainsAny(version, " |$") {
		return false
	}
	core, _, _ := strings.Cut(bareVersion(version), "+")
	core, _, _ = strings.Cut(core, "-")
	numbers := strings.Split(core, ".")
	for _, number := range numbers {
		if !isDigits(number) {
			return false
		}
	}
	return len(numbers) >= 3
}

// isReleaseTag reports whether an image's tag names one build: by x.y.z, a date or a commit, as in 1.2.3-alpine and sha-4f2a9c1.
// Publishers move the others, such as main, stable, 22 and 3.12-slim.
func isReleaseTag(tag string) bool {
	words := strings.FieldsFunc(strings.ToLower(tag), func(r rune) bool { return r == '-' || r == '_' })
	for i, word := range words {
		isHash := len(word) >= 7 && isHexadecimal(word) && strings.ContainsAny(word, "0123456789")
		startsDate := len(word) == 4 && i+2 < len(words) && isDigits(word+words[i+1]+words[i+2])
		if isExactVersion(word) || isHash || startsDate {
			return true
		}
	}
	return false
}

// isCommit reports whether a git ref is a whole SHA-1 or SHA-256 hash.
func isCommit(ref string) bool {
	return (len(ref) == 40 || len(ref) == 64) && isHexadecimal(strings.ToLower(ref))
}

func isHexadecimal(word string) bool { return strings.Trim(word, "0123456789abcdef") == "" }

func isDigits(word string) bool { return word != "" && strings.Trim(word, "0123456789") == "" }

func startsWithDigit(word string) bool { return word != "" && isDigits(word[:1]) }
