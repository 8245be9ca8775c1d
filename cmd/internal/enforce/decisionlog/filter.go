package decisionlog

import (
	"slices"
	"strings"
	"time"

	"github.com/doorman/doorman/registry/gate"
)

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
	hasVerdict := f.Verdict == nil || *f.Verdict == r.Enforced()
	hasServer := is(f.Server, r.Server) || is(f.Server, r.Identity)
	hasCode := f.Code == "" || slices.Contains(r.Codes(), f.Code)
	return hasVerdict && hasServer && hasCode && is(f.Tool, r.Tool) && is(f.Client, r.Client) && !r.Time.Before(f.Since)
}

func (f Filter) String() string {
	var parts []string
	add := func(name, value string) {
		if value != "" {
			parts = append(parts, name+" "+value)
		}
	}
	if f.Verdict != nil {
		add("only", f.Verdict.String())
	}
	add("server", f.Server)
	add("tool", f.Tool)
	add("client", f.Client)
	add("reason", string(f.Code))
	if !f.Since.IsZero() {
		add("since", LocalTime(f.Since))
	}
	return strings.Join(parts, ", ")
}
