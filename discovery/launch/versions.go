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

// isCommit reports whether a git ref is a whole SHA-1 or SHA-256 hash.
func isCommit(ref string) bool {
	return (len(ref) == 40 || len(ref) == 64) && strings.Trim(strings.ToLower(ref), "0123456789abcdef") == ""
}

func isDigits(word string) bool { return word != "" && strings.Trim(word, "0123456789") == "" }

func startsWithDigit(word string) bool { return word != "" && isDigits(word[:1]) }
