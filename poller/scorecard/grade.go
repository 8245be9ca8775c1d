package scorecard

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
)

// grade weighs all that the service says about one identity. Any failure
// decides; a pass needs the list, the cited audit and the newest audit to agree.
func (q *inquiry) grade(api string) poller.Grade {
	g := poller.Grade{Identity: q.id}
	if worst := q.worst(); worst != nil {
		g = worst.grade(q.id, api)
	}
	if len(q.urls) > 0 && g.URL == "" {
		g.URL, _ = identity.Spelling(q.urls[0])
	}
	allowed := false
	for _, row := range q.rows {
		if row.denied {
			g.Denied = true
		} else {
			allowed = true
		}
		if !g.Failed() && registry.Fails(row.band(), row.HardFail) {
			// The row fails it, so a passing audit is no evidence.
			hardFail := registry.Reason(quote(string(row.HardFail)))
			g = poller.Grade{Identity: q.id, URL: g.URL, Denied: g.Denied, Band: registry.F, HardFail: hardFail}
		}
	}
	switch {
	case allowed && g.Denied:
		g.Conflict = "it is on both of the owner's lists, so it is denied"
	case allowed && g.Failed():
		g.Conflict = "the owner's list allows it, but it failed"
	}
	if g.CallsForDenial() {
		return g
	}
	g.Doubt = q.doubt()
	if g.Doubt != "" || g.Ungraded != "" || !g.Band.Known() {
		g.Band = ""
		g.Score = nil
		g.Ungraded = cmp.Or(g.Doubt, g.Ungraded, q.withheld, "the scorecard has no grade for it")
	}
	return g
}

func (row listRow) band() registry.Band {
	return registry.Band(strings.ToUpper(strings.TrimSpace(string(row.Band))))
}

// worst returns the audit that speaks for the server: a hard fail, else an F,
// else the lowest of the newest audits of its spellings.
func (q *inquiry) worst() *record {
	audits := slices.Clone(q.newest)
	for _, row := range q.rows {
		if cited := q.audit(row.AuditID); cited != nil && cited.failed() && cited.isOf(q.id) {
			audits = append(audits, cited)
		}
	}
	if q.feedFailure != nil {
		audits = append(audits, &record{Audit: *q.feedFailure})
	}
	if len(audits) == 0 {
		return nil
	}
	hardFails := slices.DeleteFunc(slices.Clone(audits), func(r *record) bool { return r.HardFail == "" })
	if len(hardFails) > 0 {
		audits = hardFails
	}
	bestFirst := []registry.Band{registry.A, registry.B, registry.C, registry.F}
	return slices.MaxFunc(audits, func(a, b *record) int { return slices.Index(bestFirst, a.Band) - slices.Index(bestFirst, b.Band) })
}

// isOf reports whether the audit is of this server.
func (r *record) isOf(id identity.Identity) bool {
	if r.URL == id.String() {
		return true
	}
	audited, _ := identity.FromURL(r.URL)
	return audited == id
}

// doubt returns why a passing grade cannot be taken as confirmed, or "".
func (q *inquiry) doubt() string {
	if !q.answered {
		return "the scorecard could not be asked about it"
	}
	for _, audit := range q.newest {
		switch {
		case !audit.isOf(q.id):
			return "the scorecard answered with another server's audit"
		case audit.Status != "complete":
			return "its newest audit is not complete"
		case !audit.Band.Known():
			return "its newest audit has no known grade"
		}
	}
	for _, row := range q.rows {
		cited := q.audit(row.AuditID)
		switch {
		case row.Band == "":
			return "the owner's list gives it no grade"
		case !row.band().Known():
			return fmt.Sprintf("the owner's list gives it the unknown grade %q", escape.Clip(string(row.Band), 20))
		case row.AuditID == "":
			return "the owner's list cites no audit for it"
		case cited == nil:
			return "the audit that the owner's list cites does not exist"
		case !cited.isOf(q.id):
			return "the audit that the owner's list cites is of another server"
		case cited.Status != "complete":
			return "the audit that the owner's list cites is not complete, so a hard fail is not ruled out"
		case len(q.newest) == 0:
			return "the scorecard has no newest audit to confirm the owner's list"
		}
	}
	return ""
}

func (r *record) grade(id identity.Identity, api string) poller.Grade {
	g := poller.Grade{
		Identity:       id,
		Band:           r.Band,
		Score:          r.Score,
		HardFail:       registry.Reason(quote(string(r.HardFail))),
		Layers:         r.Layers,
		AuditID:        escape.Clip(r.ID, 100),
		EvidenceURL:    api + "/grade/" + url.PathEscape(r.ID) + "/transcripts",
		EvidenceSHA256: escape.Clip(r.EvidenceSHA256, 100),
		GradedAt:       escape.Clip(cmp.Or(r.CompletedAt, r.GradedAt), 40),
	}
	g.URL, _ = identity.Spelling(r.URL)
	// Older static-only audits name a model that never ran.
	staticOnly := r.Layers.Static != nil && r.Layers.Behavioral == nil && r.Layers.Guidance == nil
	if !staticOnly {
		g.Model = registry.Text(escape.Clip(r.Model, 100))
	}
	if g.HardFail != "" {
		g.Band = registry.F
	}
	if partial := r.Detail.Partial; partial != nil && !g.Failed() {
		g.Ungraded = "its audit skipped most checks: " + quote(partial.Reason)
	}
	for _, mode := range r.Detail.FailureModes {
		g.Findings = append(g.Findings, poller.Finding{Rule: "failure-mode", Severity: poller.Low, Message: quote(mode)})
	}
	if r.Stale {
		g.Findings = append(g.Findings, poller.Finding{Rule: "stale-audit", Severity: poller.Info, Message: "the audit is more than 30 days old"})
	}
	return g
}

// quote bounds the service's free text, which may repeat a URL's query.
func quote(text string) string {
	if text == "" {
		return ""
	}
	return escape.Clip(secrets.Redact(text), 500)
}
