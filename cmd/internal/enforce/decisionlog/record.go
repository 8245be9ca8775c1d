// Package decisionlog keeps the gate's decisions in bounded JSON Lines files.
// A record says who called what and why it was stopped, and holds no argument.
//
// When the log is full it drops its oldest plain passes, and sets the other records of their time
// aside. Those have a bound of their own, so that no number of passes pushes one of them out.
package decisionlog

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry/gate"
)

// Record is one decision.
type Record struct {
	ID   string    `json:"id"`
	Time time.Time `json:"ts"`
	// Client is a hook's client, or "proxy".
	Client   string `json:"client"`
	Folder   string `json:"folder,omitempty"`
	Server   string `json:"server,omitempty"`
	Identity string `json:"identity,omitempty"`
	Version  string `json:"version,omitempty"`
	Tool     string `json:"tool,omitempty"`
	// Resources is set when Tool is the client's own, by which it reads or lists a server's resources.
	Resources bool         `json:"resources,omitzero"`
	Verdict   gate.Verdict `json:"verdict"`
	// Would is the verdict that monitor mode held back, if it did.
	Would   gate.Verdict  `json:"would,omitzero"`
	Reasons []gate.Reason `json:"reasons"`
	// Digest stands for a call that takes consent, and Consent is the id of the refusal whose consent let this one through.
	Digest  string `json:"digest,omitempty"`
	Consent string `json:"consent,omitempty"`
}

// Limits that keep a record short.
const (
	maxField   = 300
	maxReasons = 12
)

// NewRecord describes a decision on an action made in a folder.
func NewRecord(now time.Time, client, folder string, a gate.Action, d gate.Decision) Record {
	r := Record{
		ID:        fmt.Sprintf("%08x", rand.Uint32()),
		Time:      now.UTC().Truncate(time.Millisecond),
		Client:    client,
		Folder:    Shown(folder),
		Server:    Shown(a.Server.Name),
		Identity:  Shown(a.Server.Identity.String()),
		Version:   Shown(a.Server.Version),
		Tool:      Shown(cmp.Or(a.Tool, a.ResourceTool)),
		Resources: a.Tool == "" && a.ResourceTool != "",
		Verdict:   d.Verdict(),
		Reasons:   d.Reasons[:min(len(d.Reasons), maxReasons)],
		Digest:    d.Digest,
		Consent:   d.Consent,
	}
	if d.Enforced() > r.Verdict {
		r.Would = d.Enforced()
	}
	return r
}

// Shown returns text as a record holds it.
func Shown(text string) string { return gate.Shown(text, maxField) }

// Use returns the server that was called. It is zero for one that has only a name.
func (r Record) Use() identity.Use {
	id, _ := identity.Parse(r.Identity)
	return identity.Use{Identity: id, Version: r.Version}
}

// Enforced is the verdict that the call has outside monitor mode.
func (r Record) Enforced() gate.Verdict { return max(r.Verdict, r.Would) }

// IsPlainPass reports whether no rule had anything to say about the call.
func (r Record) IsPlainPass() bool { return r.Enforced() == gate.Pass && len(r.Reasons) == 0 }

// Codes returns those of the reasons.
func (r Record) Codes() []gate.Code {
	var codes []gate.Code
	for _, reason := range r.Reasons {
		codes = append(codes, reason.Code)
	}
	return codes
}
