package identity

import (
	"errors"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"github.com/doorman/doorman/internal/secrets"
)

// firstPathSegment is where the path starts in a URL split at its slashes.
const firstPathSegment = 3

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
	return Identity{kind: Remote, base: scheme + "://" + authority + canonicalPath(path)}, nil
}

// Spelling returns a URL as written, less userinfo, query and fragment, for
// sources and native lists that match exact text. A URL whose path holds a token has none.
func Spelling(raw string) (string, bool) {
	id, err := FromURL(raw)
	if err != nil || id.HasToken() {
		return "", false
	}
	scheme, authority, path, _ := splitURL(raw)
	return scheme + "://" + authority + path, true
}

func splitURL(raw string) (scheme, authority, path string, err error) {
	raw = strings.TrimSpace(raw)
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
	return scheme, authority[strings.LastIndexByte(authority, '@')+1:], path, nil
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
	if colon < 0 || strings.LastIndexByte(authority, ']') > colon ||
		strings.Count(authority[:colon], "{") > strings.Count(authority[:colon], "}") {
		return authority, ""
	}
	return authority[:colon], authority[colon+1:]
}

func canonicalAuthority(scheme, authority string) (string, error) {
	name, port := splitPort(authority)
	if !strings.ContainsAny(name, "${") {
		name = strings.TrimRight(strings.ToLower(unescapeUnreserved(name)), ".")
		if strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
			var err error
			if name, err = idna.Lookup.ToASCII(name); err != nil {
				return "", errors.New("the URL's host name is not valid")
			}
			name = strings.TrimRight(name, ".")
		}
	}
	if name == "" && defaultPort(scheme) != 0 {
		return "", errors.New("the URL has no host")
	}
	if strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r == 0x7F }) ||
		strings.Contains(name, ":") && !strings.ContainsAny(name, "[{") {
		return "", errors.New("the URL's host name is not valid")
	}
	if port == "" {
		return name, nil
	}
	if port[0] == '$' || port[0] == '{' {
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

func canonicalPath(path string) string {
	// Short plain paths, nearly all there are, need no splitting.
	if len(path) < secrets.MinTokenLength && !strings.ContainsAny(path, "%.=:") && !strings.ContainsFunc(path, unicode.IsSpace) && !strings.Contains(path, "/key/") && !strings.Contains(path, "/token/") {
		return strings.TrimRight(path, "/")
	}
	kept := []string{""}
	secret := func(segment string) bool {
		return !standsForToken(segment) && (secrets.TokenLike(segment) || misplacedCredential(segment) || announced(kept[len(kept)-1], segment))
	}
	for _, segment := range strings.Split(unescapeUnreserved(path), "/")[1:] {
		// The escaped spelling is the one that is read back, so it must be judged too.
		switch escaped := escapeSpace(segment); {
		case segment == ".":
		case segment == "..":
			kept = kept[:max(len(kept)-1, 1)]
		case secret(segment) || escaped != segment && secret(escaped):
			kept = append(kept, "~"+Digest(escaped))
		default:
			kept = append(kept, escaped)
		}
	}
	return strings.TrimRight(strings.Join(kept, "/"), "/")
}

// misplacedCredential reports whether a segment holds a parameter or header that was typed into the path.
func misplacedCredential(segment string) bool {
	name, _, paired := strings.Cut(segment, ":")
	return strings.Contains(segment, "=") || strings.Contains(segment, "%3D") || strings.Contains(segment, " Bearer ") || strings.Contains(segment, " -") ||
		paired && secrets.SecretName(name)
}

// announced reports whether a segment is the X of /token/X, whatever it looks like.
func announced(previous, segment string) bool {
	switch strings.ToLower(previous) {
	case "key", "token", "apikey", "api-key", "api_key", "secret", "password":
		return len(segment) > len("mcp") && !secrets.Reference(segment)
	}
	return false
}

// escapeSpace escapes white space of every kind, which would be trimmed from the end of an identity.
func escapeSpace(segment string) string {
	if !strings.ContainsFunc(segment, unicode.IsSpace) {
		return segment
	}
	var b strings.Builder
	for _, r := range segment {
		if unicode.IsSpace(r) {
			b.WriteString(url.PathEscape(string(r)))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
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

func standsForToken(segment string) bool {
	return segment == "*" ||
		len(segment) == 1+digestLength && segment[0] == '~' && strings.Trim(segment[1:], "0123456789abcdef") == "" ||
		strings.HasPrefix(segment, "${") && strings.Index(segment, "}") == len(segment)-1
}

func wildcardMatch(pattern, address string) bool {
	if !strings.Contains(pattern, "/*") {
		return false
	}
	want, have := strings.Split(pattern, "/"), strings.Split(address, "/")
	if len(want) != len(have) {
		return false
	}
	for i := range want {
		if want[i] != have[i] && (i < firstPathSegment || want[i] != "*" || !standsForToken(have[i])) {
			return false
		}
	}
	return true
}

// HasToken reports whether a remote identity leaves out part of the real URL:
// a token, a wildcard or a variable. Such an identity is no address to contact.
func (id Identity) HasToken() bool {
	return id.kind == Remote && (id.Family() != id.base || strings.ContainsAny(id.base, "*${"))
}

// Host returns a remote server's host, without port or brackets.
func (id Identity) Host() string {
	if id.kind != Remote {
		return ""
	}
	_, authority, _, _ := splitURL(id.base)
	name, _ := splitPort(authority)
	return strings.Trim(name, "[]")
}

// Loopback reports whether a remote server is on the machine itself.
func (id Identity) Loopback() bool {
	name := id.Host()
	if addr, err := netip.ParseAddr(name); err == nil {
		return addr.Unmap().IsLoopback() || addr.IsUnspecified()
	}
	return id.kind == Remote && (name == "" || name == "localhost" || strings.HasSuffix(name, ".localhost"))
}

// Plaintext reports whether traffic to a remote server leaves the machine unencrypted.
func (id Identity) Plaintext() bool {
	return (strings.HasPrefix(id.base, "http://") || strings.HasPrefix(id.base, "ws://")) && !id.Loopback()
}

// Private reports whether a remote server's host cannot be a public one.
func (id Identity) Private() bool {
	if id.kind != Remote {
		return false
	}
	name := id.Host()
	if addr, err := netip.ParseAddr(name); err == nil {
		return PrivateAddr(addr)
	}
	dot := strings.LastIndexByte(name, '.')
	switch last := name[dot+1:]; last {
	case "localhost", "local", "localdomain", "internal", "intranet", "private", "corp", "home", "lan", "arpa", "svc":
		return true
	default:
		// A number in last place is one of the short spellings of an IP address.
		return dot < 0 || last == "" || last[0] <= '9' || strings.HasSuffix(name, ".ts.net")
	}
}

// PrivateAddr reports whether an address is not routed on the public internet.
func PrivateAddr(addr netip.Addr) bool {
	addr = addr.Unmap()
	carrierNAT := netip.PrefixFrom(netip.AddrFrom4([4]byte{100, 64}), 10)
	return !addr.IsGlobalUnicast() || addr.IsPrivate() || carrierNAT.Contains(addr)
}

// IsPattern reports whether a remote identity has a * that stands for any token. Only a person may write one.
func (id Identity) IsPattern() bool { return id.kind == Remote && strings.Contains(id.base, "*") }
