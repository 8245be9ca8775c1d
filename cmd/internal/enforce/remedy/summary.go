package remedy

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/doorman/doorman/cmd/internal/enforce/decisionlog"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/gate"
)

// Cause is one reason for which the gate has prompted or blocked, time and again.
type Cause struct {
	subject `json:",embed"`
	Verdict gate.Verdict `json:"verdict"`
	// Count is of its decisions, of which monitor mode let HeldBack through.
	Count    int `json:"count"`
	HeldBack int `json:"held_back"`
	// LastID and Last are the id and the time of the latest.
	LastID string    `json:"last_id"`
	Last   time.Time `json:"last_ts"`
	// Command is the narrowest that would settle it, if any would. Fix is what the gate said that a person can do.
	Command string `json:"command,omitempty"`
	Fix     string `json:"fix,omitempty"`
	// Settled is "allowed", "approved" or "denied" if the registries have changed so since.
	Settled string `json:"settled,omitempty"`

	// latest is that decision, with only this reason.
	latest decisionlog.Record
}

// subject is what the decisions of one cause share.
type subject struct {
	Code     gate.Code `json:"code"`
	Server   string    `json:"server,omitempty"`
	Identity string    `json:"identity,omitempty"`
	Version  string    `json:"version,omitempty"`
	// Tool is "" where any tool of the server would have met the same reason.
	Tool string `json:"tool,omitempty"`
}

// Causes returns those of some decisions, the most frequent first. A prompt that a block has overruled is none.
func Causes(records []decisionlog.Record) []Cause {
	causes := map[subject]Cause{}
	for _, r := range records {
		var counted []gate.Code
		for _, reason := range r.Reasons {
			verdict := reason.Code.Meaning().Verdict
			if verdict != r.Enforced() || slices.Contains(counted, reason.Code) {
				continue
			}
			counted = append(counted, reason.Code)
			about := subjectOf(r, reason.Code)
			c := causes[about]
			c.subject, c.Verdict = about, verdict
			c.add(r, reason)
			causes[about] = c
		}
	}
	return slices.SortedFunc(maps.Values(causes), func(a, b Cause) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), b.Last.Compare(a.Last), cmp.Compare(a.Code, b.Code), cmp.Compare(a.LastID, b.LastID))
	})
}

func subjectOf(r decisionlog.Record, code gate.Code) subject {
	s := subject{Code: code, Server: r.Server, Identity: r.Identity, Version: r.Version, Tool: r.Tool}
	if code == gate.ServerDenied || isAllowable(r, code) {
		s.Tool = ""
	}
	return s
}

func (c *Cause) add(r decisionlog.Record, reason gate.Reason) {
	c.Count++
	if r.Verdict == gate.Pass {
		c.HeldBack++
	}
	c.LastID, c.Last, c.Fix = r.ID, r.Time, reason.Fix
	c.latest = r
	c.latest.Reasons = []gate.Reason{reason}
}

// Advise gives a cause its Command, unless it is Settled or has none.
func (a Adviser) Advise(c *Cause) {
	r := c.latest
	allowable, approvable := isAllowable(r, c.Code), isApprovable(r, c.Code)
	// The log may hold a client's spelling of the tool.
	call := gate.Action{Server: a.judged(r), Tool: r.Tool, Lossy: true}
	switch {
	case (allowable || approvable) && call.Server.Standing.Status == registry.Denied:
		c.Settled = "denied"
	case (allowable || c.Code == gate.ServerDenied) && call.Server.Admitted():
		c.Settled = "allowed"
	case approvable && call.Approved(c.Code):
		c.Settled = "approved"
	case allowable || approvable:
		c.Command = a.command(r, allowable)
	}
}

// command returns "" where a tool needs the team's approval, since a request can ask only for a server.
func (a Adviser) command(r decisionlog.Record, forServer bool) string {
	command, err := a.Allow(r)
	if errors.Is(err, ErrTeamOnly) && forServer {
		command, err = a.Request(r, "…")
	}
	if err != nil {
		return ""
	}
	return command.String()
}
