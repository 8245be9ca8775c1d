package enforce

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/doorman/doorman/cmd/internal/enforce/consent"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/registry/gate"
)

// ProxyClient is the client of the calls that the proxy judges.
const ProxyClient = "proxy"

// Call is all that a consent is bound to.
type Call struct {
	Client string
	Action gate.Action
	// Input is what the client sent, where the action holds only a part of that.
	Input gate.Arguments
	// GoesToProxy is set when a hook's call will be judged again by the proxy.
	GoesToProxy bool
}

// WithConsent spends a person's consent to a call that needs it. Without one, it gives the decision the digest to consent to.
func WithConsent(s standing.Session, c Call, d gate.Decision) gate.Decision {
	if !d.TakesConsent() {
		return d
	}
	store := consent.Of(s.Machine)
	key, err := store.Key()
	if err != nil {
		return d
	}
	digest := c.digest(key, d)
	given, ok := store.Spend(digest, s.Now())
	if !ok && c.Client == ProxyClient {
		given, ok = store.Spend(c.digestFromHook(key), s.Now())
	}
	if !ok {
		d.Digest = digest
		return d
	}
	if c.GoesToProxy {
		given.Digest = c.digestFromHook(key)
		// If this fails, the proxy refuses the call.
		_ = store.Give(given)
	}
	d.Consent = given.Decision
	return d
}

// digest includes the folder, in which a path is another file, and the reasons, which are what the person saw.
func (c Call) digest(key consent.Key, d gate.Decision) string {
	a := c.Action
	server := a.Server.Identity.WithVersion(a.Server.Version)
	return key.Digest(c.Client, a.Dir, a.Server.Name, server, a.Tool, a.Arguments.Canonical(), c.Input.Canonical(), fmt.Sprint(d.Reasons))
}

// digestFromHook is that of a consent that a hook hands on. It holds only what the hook and the proxy see alike.
func (c Call) digestFromHook(key consent.Key) string {
	a := c.Action
	// Clients respell the punctuation in a tool's name, and some its case.
	tool := strings.FieldsFunc(strings.ToLower(a.Tool), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return key.Digest(a.Server.Identity.WithVersion(a.Server.Version), strings.Join(tool, "_"), a.Arguments.Canonical())
}

// howToConsent is what a refusal tells the agent.
func howToConsent(decision string) string {
	return "To make this one call, ask your person to run `doorman consent " + decision + "` in their own terminal. " +
		"Once they have, repeat the call with the same arguments."
}
