package gate

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
)

// outboundCredential counts a server of no known identity as remote, which a connector is.
func outboundCredential(a Action, r reach) []Reason {
	if kind := a.Server.Identity.Kind(); kind != identity.Remote && kind != identity.None {
		return nil
	}
	kind := credentialInHalves(a.Arguments.searchable())
	if kind == "" && r.credential {
		kind = "a value given as a password or a key"
	}
	if kind == "" {
		return nil
	}
	return []Reason{Because(CredentialOutbound, "the arguments hold a credential (%s), and %s is a remote server", kind, a.Server.label())}
}

// credentialInHalves searches a long text on two cores. The halves overlap by more than any credential is long.
func credentialInHalves(text string) string {
	const long, overlap = 1 << 20, 64 << 10
	if len(text) < long {
		return credentialIn(text)
	}
	// Cutting a word could make a token of its end.
	middle := len(text) / 2
	middle += max(strings.IndexAny(text[middle:middle+overlap], ` "`), 0)
	second := make(chan string, 1)
	go func() { second <- credentialIn(text[middle:]) }()
	return cmp.Or(credentialIn(text[:middle+overlap]), <-second)
}

// credentialIn returns the kind of the first credential in text, or "".
func credentialIn(text string) string {
	for {
		match, found := secrets.First(text)
		if !found {
			return ""
		}
		// A stock login, such as postgres:postgres, is in every README.
		secret := text[match.Start:match.End]
		if !strings.HasSuffix(text[:match.Start], "://"+secret+":") && !isCursor(secret) {
			return match.Kind
		}
		text = text[match.End:]
	}
}

// isCursor tells the signed ids and page cursors that servers hand out from a web token, whose header names an algorithm.
func isCursor(secret string) bool {
	first, _, _ := strings.Cut(secret, ".")
	header, err := base64.RawURLEncoding.DecodeString(first)
	return strings.HasPrefix(secret, "eyJ") && err == nil && !strings.Contains(string(header), `"alg"`)
}

// isCredential judges a value whose name says that it is one.
func isCredential(value string) bool { return len(value) >= 8 && secrets.Literal(value) }
