package secrets

import (
	"iter"
	"net/url"
	"slices"
	"strings"
)

// InURL reports the credential in the userinfo, host, path, query or fragment of a server's own address.
func InURL(address string) (Secret, bool) { return inURL(address, true) }

// inURL judges the host and path only of an endpoint or a webhook: other addresses are full of commits and document ids.
func inURL(address string, endpoint bool) (Secret, bool) {
	if m, ok := First(address); ok {
		return Secret{Kind: m.Kind}, true
	}
	if storesStrayPassword(address) {
		return Secret{Kind: kindPassword}, true
	}
	scheme, rest, found := strings.Cut(address, "://")
	if !found {
		scheme, rest = "", address
	}
	scheme = strings.ToLower(scheme)
	if at := strings.IndexAny(rest, "?#"); at >= 0 {
		if s, ok := inQuery(rest[at+1:]); ok {
			return s, true
		}
		rest = rest[:at]
	}
	authority, path, _ := strings.Cut(rest, "/")
	if strings.HasPrefix(scheme, "http") && userIsToken(authority, endpoint) {
		return Secret{Kind: kindCredential}, true
	}
	mcpPath := hasSuffix(strings.TrimSuffix(path, "/"), "mcp", "sse") || strings.Contains("/"+path, "/mcp/")
	host := hostOf(authority)
	if (endpoint || mcpPath) && hasPrefix(scheme, "http", "ws") && (hostHoldsToken(host) || pathHoldsToken(host, path)) {
		return Secret{Kind: kindCredential}, true
	}
	return Secret{}, false
}

// inQuery judges the parameters of a query and a fragment.
func inQuery(query string) (Secret, bool) {
	for field := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' || r == '#' || r == ';' }) {
		name, value, _ := strings.Cut(field, "=")
		if plain, err := url.PathUnescape(value); err == nil {
			value = plain
		}
		if s, ok := wholeValue(name, value); ok {
			return s, true
		}
		if name == "code" && TokenLike(value) { // an Azure function's key
			return Secret{Kind: kindCredential, Name: name}, true
		}
		if s, ok := embedded(value); ok {
			return s, true
		}
	}
	return Secret{}, false
}

// userIsToken reports whether the user name is itself the credential, as in https://TOKEN@host.
func userIsToken(authority string, endpoint bool) bool {
	userinfo, _, ok := strings.Cut(authority, "@")
	if !ok {
		return false
	}
	user, _, hasPassword := strings.Cut(userinfo, ":")
	// A server has no use for a user name by itself.
	return (maybeRandom(user) || endpoint && !hasPassword) && Literal(user)
}

// ownerSegments come before an id that is no secret, as in /projects/ID/mcp.
var ownerSegments = []string{
	"project", "workspace", "org", "organization", "account", "tenant", "team", "environment", "runtime", "space", "agent",
}

// hostOf returns an authority without its login and port, in lower case.
func hostOf(authority string) string {
	host, _, _ := strings.Cut(authority[strings.LastIndexByte(authority, '@')+1:], ":")
	return strings.ToLower(host)
}

// hostHoldsToken leaves out the last label, which is a top-level domain or a machine's own name.
func hostHoldsToken(host string) bool {
	labels := strings.Split(host, ".")
	return slices.ContainsFunc(labels[:len(labels)-1], TokenInHost)
}

// pathHoldsToken looks for the unguessable segment by which hosted servers know their user.
func pathHoldsToken(host, path string) bool {
	previous := ""
	for segment := range strings.SplitSeq(path, "/") {
		isID := slices.Contains(ownerSegments, strings.TrimSuffix(previous, "s"))
		if !isID && TokenInPath(host, segment) && Literal(segment) {
			return true
		}
		previous = segment
	}
	return false
}

// StrayPassword returns a URL's password that has a bare /, ? or # in it, as in postgres://app:ti/ger@db.
// Parsers take its parts for the host, port or path, which are shown.
func StrayPassword(address string) (password string, ok bool) {
	_, rest, _ := strings.Cut(address, "://")
	end := strings.IndexAny(rest, "/?#")
	if end < 0 {
		return "", false
	}
	authority := rest[:end]
	_, firstPart, hasColon := strings.Cut(authority, ":")
	lastPart, host, hasAt := strings.Cut(rest[end:], "@")
	if !hasColon || !hasAt {
		return "", false
	}
	// The colon and the @ have other uses.
	scope := strings.HasSuffix(lastPart, "/")                                   // host:8443/@acme/files
	parameter := strings.Contains(lastPart, "=")                                // host:8443?mail=a@b.example
	reference := strings.HasSuffix(authority, "}")                              // ${env:HOST}/files@1.0.0
	version := strings.Contains(firstPart, "@") && !strings.Contains(host, "/") // user:word@host/repo@main
	if scope || parameter || reference || version {
		return "", false
	}
	return firstPart + lastPart, true
}

func storesStrayPassword(address string) bool {
	password, ok := StrayPassword(address)
	if !ok {
		return false
	}
	startsWithPort := allDigits(password[:until(password, 0, "/?#")])
	return !startsWithPort && !strings.Contains(password, "@") && Literal(password)
}

// urlPassword matches the password after the "://" at text[at].
func urlPassword(text string, at int) Match {
	start, end := passwordSpan(text, at)
	if start == end || !Literal(text[start:end]) {
		return Match{}
	}
	return Match{Kind: kindPassword, Start: start, End: end}
}

// passwordSpan locates a URL's password by hand: net/url rejects the
// references and unescaped characters that people put in them.
func passwordSpan(text string, at int) (start, end int) {
	if !strings.HasPrefix(text[at:], "://") {
		return 0, 0
	}
	from := at + len("://")
	authority := text[from:until(text, from, "/ \t\r\n\"'`\\")]
	userinfo := authority[:max(strings.LastIndexByte(authority, '@'), 0)]
	for i := 0; i < len(userinfo); i++ {
		switch userinfo[i] {
		case '?', '#', '[', ',':
			return 0, 0
		case '{': // the colon of ${env:USER} separates nothing
			closing := strings.IndexByte(userinfo[i:], '}')
			if closing < 0 {
				return 0, 0
			}
			i += closing
		case ':':
			port, _, hasQuery := strings.Cut(userinfo[i+1:], "?")
			if hasQuery && allDigits(port) { // host:8443?mail=a@b.example
				return 0, 0
			}
			return from + i + 1, from + len(userinfo)
		}
	}
	return 0, 0
}

// urls yields each URL in text, from its scheme on.
func urls(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			at := strings.Index(text, "://")
			if at < 0 {
				return
			}
			start := at
			for start > 0 && alphanumeric(text[start-1]) {
				start--
			}
			end := until(text, at, " \t\r\n\"'")
			if !yield(text[start:end]) {
				return
			}
			text = text[end:]
		}
	}
}
