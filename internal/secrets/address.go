package secrets

import "strings"

// TokenInPath reports whether a segment of a URL's path is a token. The host is in lower case.
func TokenInPath(host, segment string) bool {
	switch {
	case host == "github.com":
		// Its paths name repositories, which are public however oddly they are spelt.
		return plainlyToken(segment)
	case strings.HasSuffix("."+host, ".composio.dev") && isComposioID(segment):
		return true
	}
	return plainlyToken(segment) || holdsRandomRun(segment)
}

// isComposioID recognises a user's id, which is three words and six random characters, and a session's.
func isComposioID(segment string) bool {
	return strings.Count(segment, "-") >= 3 || strings.HasPrefix(segment, "trs_")
}

// TokenInHost reports whether a label of a host's name is a token. It asks for more than TokenInPath
// does, since hosts such as mcp-k8s-eu1-a2b mix letters and digits freely.
func TokenInHost(label string) bool {
	label = strings.ToLower(label)
	punycode := strings.HasPrefix(label, "xn--")
	patternOrVariable := strings.ContainsAny(label, "*${}")
	return !punycode && !patternOrVariable && holdsRandomRun(label)
}
