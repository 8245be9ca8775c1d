// Package decisionlog keeps the gate's decisions in a bounded JSON Lines file.
// A record says who called what and why it was stopped, and holds no argument.
package decisionlog

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/doorman/doorman/registry/gate"
)

// Record is one decision.
type Record struct {
	ID   string    `json:"id"`
	Time time.Time `json:"ts"`
	// Client is a hook's client, or "proxy".
	Client   string       `json:"client"`
	Folder   string       `json:"folder,omitempty"`
	Server   string       `json:"server,omitempty"`
	Identity string       `json:"identity,omitempty"`
	Version  string       `json:"version,omitempty"`
	Tool     string       `json:"tool,omitempty"`
	Verdict  gate.Verdict `json:"verdict"`
	// Would is the verdict that monitor mode held back, if it did.
	Would   gate.Verdict  `json:"would,omitzero"`
	Reasons []gate.Reason `json:"reasons"`
}

// Limits that keep a record short.
const (
	maxField   = 300
	maxReasons = 12
)

// NewRecord describes a decision on an action made in a folder.
func NewRecord(now time.Time, client, folder string, a gate.Action, d gate.Decision) Record {
	r := Record{
		ID:       fmt.Sprintf("%08x", rand.Uint32()),
		Time:     now.UTC().Truncate(time.Millisecond),
		Client:   client,
		Folder:   gate.Shown(folder, maxField),
		Server:   gate.Shown(a.Server.Name, maxField),
		Identity: gate.Shown(a.Server.Identity.String(), maxField),
		Version:  gate.Shown(a.Server.Version, maxField),
		Tool:     gate.Shown(a.Tool, maxField),
		Verdict:  d.Verdict(),
		Reasons:  d.Reasons[:min(len(d.Reasons), maxReasons)],
	}
	if d.Enforced() > r.Verdict {
		r.Would = d.Enforced()
	}
	return r
}

// Filter chooses records. A zero field chooses all.
type Filter struct {
	// Verdict also chooses the calls that would have had it outside monitor mode.
	Verdict *gate.Verdict
	// Server is a name or an identity.
	Server, Tool, Client string
	Code                 gate.Code
	Since                time.Time
}

// Matches reports whether the filter chooses a record.
func (f Filter) Matches(r Record) bool {
	is := func(want, have string) bool { return want == "" || strings.EqualFold(want, have) }
	hasVerdict := f.Verdict == nil || *f.Verdict == max(r.Verdict, r.Would)
	hasServer := is(f.Server, r.Server) || is(f.Server, r.Identity)
	hasCode := f.Code == "" || slices.ContainsFunc(r.Reasons, func(reason gate.Reason) bool { return reason.Code == f.Code })
	return hasVerdict && hasServer && hasCode && is(f.Tool, r.Tool) && is(f.Client, r.Client) && !r.Time.Before(f.Since)
}
