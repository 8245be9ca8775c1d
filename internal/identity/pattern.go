package identity

import (
	"strings"
)

// wildcardMatch lets a * in the path of pattern match a token of address, but no ordinary segment such as "admin".
func wildcardMatch(pattern, address string) bool {
	if !strings.Contains(pattern, "/*") {
		return false
	}
	want, have := strings.Split(pattern, "/"), strings.Split(address, "/")
	if len(want) != len(have) {
		return false
	}
	for i := range want {
		wildcard := i >= firstPathSegment && want[i] == "*" && standsForToken(have[i])
		if want[i] != have[i] && !wildcard {
			return false
		}
	}
	return true
}

// IsPattern reports whether a remote identity has a * that stands for any token. Only a person may write one.
func (id Identity) IsPattern() bool { return id.kind == Remote && strings.Contains(id.base, "*") }
