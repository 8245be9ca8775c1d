package identity

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/doorman/doorman/internal/secrets"
)

// firstPathSegment is where the path starts in a URL split at its slashes.
const firstPathSegment = 3

// canonicalPath resolves . and .., drops a trailing slash, and writes each secret segment as ~ and its digest.
func canonicalPath(host, path string) string {
	kept := []string{""}
	for _, segment := range strings.Split(unescapeUnreserved(path), "/")[1:] {
		previous := kept[len(kept)-1]
		// The escaped spelling is the one that is read back, so it must be judged too.
		escaped := escapeSpace(segment)
		switch {
		case segment == ".":
			continue
		case segment == "..":
			kept = kept[:max(len(kept)-1, 1)]
		case secretSegment(host, previous, segment) || escaped != segment && secretSegment(host, previous, escaped):
			kept = append(kept, "~"+Digest(escaped))
		default:
			kept = append(kept, escaped)
		}
	}
	return strings.TrimRight(strings.Join(kept, "/"), "/")
}

func secretSegment(host, previous, segment string) bool {
	if standsForToken(segment) {
		return false
	}
	return secrets.TokenInPath(host, segment) || misplacedCredential(segment) || namedAsCredential(previous, segment)
}

// misplacedCredential reports whether a segment holds a parameter or header that was typed into the path.
func misplacedCredential(segment string) bool {
	for _, sign := range []string{"=", "%3D", " Bearer ", " -"} {
		if strings.Contains(segment, sign) {
			return true
		}
	}
	name, _, hasColon := strings.Cut(segment, ":")
	return hasColon && secrets.SecretName(name)
}

// namedAsCredential reports whether a segment is the X of /token/X, whatever it looks like.
func namedAsCredential(previous, segment string) bool {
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

// standsForToken reports whether a segment is *, a digest such as ~0123456789ab, or a ${VARIABLE}.
func standsForToken(segment string) bool {
	if strings.HasPrefix(segment, "${") {
		return strings.Index(segment, "}") == len(segment)-1
	}
	return segment == "*" || isDigest(segment)
}

// isDigest reports whether a path's segment or a host's label is ~ and a digest.
func isDigest(part string) bool {
	digest, ok := strings.CutPrefix(part, "~")
	return ok && len(digest) == digestLength && strings.Trim(digest, "0123456789abcdef") == ""
}

// HasDigest reports whether a remote identity has a digest in place of a token, in its host or its path.
func (id Identity) HasDigest() bool {
	if id.kind != Remote || !strings.Contains(id.base, "~") {
		return false
	}
	return slices.ContainsFunc(strings.Split(id.Host(), "."), isDigest) || slices.ContainsFunc(strings.Split(id.base, "/"), isDigest)
}

// HasToken reports whether a remote identity leaves out part of the real URL:
// a token, a wildcard or a variable. Such an identity is no address to contact.
func (id Identity) HasToken() bool {
	return id.kind == Remote && (id.HasDigest() || strings.ContainsAny(id.base, "*${"))
}
