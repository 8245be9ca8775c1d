package identity

import (
	"errors"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// FromURL returns a remote server's identity. It splits the URL as the WHATWG
// parsers in clients do, which net/url does not, and lets ${VAR} references
// stand. Errors never quote the URL, which may hold a secret.
func FromURL(raw string) (Identity, error) {
	scheme, authority, path, err := splitURL(raw)
	if err != nil {
		return Identity{}, err
	}
	authority, err = canonicalAuthority(scheme, authority)
	if err != nil {
		return Identity{}, err
	}
	host, _ := splitPort(authority)
	return Identity{kind: Remote, base: scheme + "://" + authority + canonicalPath(host, path)}, nil
}

// Spelling returns a URL as written, less userinfo, query and fragment, for
// sources and native lists that match exact text. A URL that holds a token has none.
func Spelling(raw string) (string, bool) {
	id, err := FromURL(raw)
	if err != nil || id.HasToken() {
		return "", false
	}
	scheme, authority, path, _ := splitURL(raw)
	return scheme + "://" + authority + path, true
}

// splitURL leaves out userinfo, query and fragment.
func splitURL(raw string) (scheme, authority, path string, err error) {
	raw = strings.TrimSpace(raw)
	// Few URLs need the replacer, and building it for each makes a large registry's URLs six times slower to parse.
	if strings.ContainsAny(raw, "\\\t\r\n") {
		raw = strings.NewReplacer(`\`, "/", "\t", "", "\r", "", "\n", "").Replace(raw)
	}
	scheme, rest, found := strings.Cut(raw, "://")
	scheme = strings.ToLower(scheme)
	if !found || scheme == "" || strings.Trim(scheme, "abcdefghijklmnopqrstuvwxyz0123456789+-.") != "" {
		return "", "", "", errors.New("the URL has no scheme such as https://")
	}
	if end := strings.IndexAny(rest, "?#"); end >= 0 {
		rest = rest[:end]
	}
	if defaultPort(scheme) != 0 {
		rest = strings.TrimLeft(rest, "/")
	}
	authority = rest
	if slash := strings.IndexByte(rest, '/'); slash >= 0 {
		authority, path = rest[:slash], rest[slash:]
	}
	authority = authority[strings.LastIndexByte(authority, '@')+1:]
	return scheme, authority, path, nil
}

func defaultPort(scheme string) uint64 {
	switch scheme {
	case "http", "ws":
		return 80
	case "https", "wss":
		return 443
	}
	return 0
}

func splitPort(authority string) (name, port string) {
	colon := strings.LastIndexByte(authority, ':')
	if colon < 0 {
		return authority, ""
	}
	name, port = authority[:colon], authority[colon+1:]
	inBrackets := strings.Contains(port, "]")                          // [::1]
	inReference := strings.Count(name, "{") > strings.Count(name, "}") // ${env:HOST}
	if inBrackets || inReference {
		return authority, ""
	}
	return name, port
}

func canonicalAuthority(scheme, authority string) (string, error) {
	name, port := splitPort(authority)
	name, err := canonicalHost(name)
	if err != nil {
		return "", err
	}
	if name == "" && defaultPort(scheme) != 0 {
		return "", errors.New("the URL has no host")
	}
	if port == "" {
		return name, nil
	}
	if port == "*" || port[0] == '$' || port[0] == '{' {
		return name + ":" + port, nil
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil {
		return "", errors.New("the URL's port is not a number")
	}
	if number == defaultPort(scheme) {
		return name, nil
	}
	return name + ":" + strconv.FormatUint(number, 10), nil
}

var errHostName = errors.New("the URL's host name is not valid")

// canonicalHost returns a host name in lower case and ASCII, without a final dot or a token. One with a variable keeps its case.
func canonicalHost(name string) (string, error) {
	if !strings.ContainsAny(name, "${") {
		name = strings.TrimRight(strings.ToLower(unescapeUnreserved(name)), ".")
		if strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
			ascii, err := idna.Lookup.ToASCII(name)
			if err != nil {
				return "", errHostName
			}
			name = strings.TrimRight(ascii, ".")
		}
	}
	spaceOrControl := strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r == 0x7F })
	strayColon := strings.Contains(name, ":") && !strings.ContainsAny(name, "[{")
	if spaceOrControl || strayColon {
		return "", errHostName
	}
	return HostWithoutTokens(name), nil
}

// unescapeUnreserved decodes the escapes that no server tells from the plain character.
func unescapeUnreserved(s string) string {
	if !strings.Contains(s, "%") {
		return s
	}
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		// After a stray %, a decoded character would spell a new escape.
		if s[i] == '%' && i+3 <= len(s) && !strings.Contains(s[max(i-2, 0):i], "%") {
			if c, err := url.PathUnescape(s[i : i+3]); err == nil && url.QueryEscape(c) == c {
				b.WriteString(c)
				i += 2
				continue
			}
		}
		b.WriteByte(s[i])
	}
	return b.String()
}
