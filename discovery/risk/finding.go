package risk

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/doorman/doorman/internal/identity"
)

// Finding is one thing to fix. Its text holds no secret, but may hold any
// character: escape it for display.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Path     string   `json:"config"`
	// Line is 0 when the finding is about the whole file.
	Line int `json:"line"`
	// Server and Identity are empty when the finding is not about one server.
	Server   string            `json:"server,omitzero"`
	Identity identity.Identity `json:"identity,omitzero"`
	Message  string            `json:"message"`
	Fix      string            `json:"fix"`
	// Fingerprint stays the same when lines move or the checkout does.
	Fingerprint string `json:"fingerprint"`
	// Secret is the id by which a waiver names the secret of a literal-secret finding.
	Secret        string `json:"secret,omitzero"`
	isVendorToken bool
	// Waiver is set when the user has accepted the finding. It then raises no risk.
	Waiver *Waiver `json:"waiver,omitzero"`

	// About tells one rule's findings for one server apart, such as "env API_KEY". It holds no secret.
	About string `json:"-"`
}

// Breaks reports whether the finding is one of a rule's.
func (f Finding) Breaks(rule Rule) bool { return f.Rule == rule.ID }

// Fingerprint digests what makes a finding the same finding: its rule, its
// path relative to the checkout, and whatever it is about.
func Fingerprint(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

// Weight is the finding's severity, or None once it is waived.
func (f Finding) Weight() Severity {
	if f.Waiver != nil {
		return None
	}
	return f.Severity
}

// Worst returns the highest severity among the findings that are not waived.
func Worst(findings []Finding) Severity {
	worst := None
	for _, f := range findings {
		worst = max(worst, f.Weight())
	}
	return worst
}

// ByUrgency orders findings with the most severe first and the waived last.
func ByUrgency(a, b Finding) int {
	if a.Weight() != b.Weight() {
		return cmp.Compare(b.Weight(), a.Weight())
	}
	return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), strings.Compare(a.Rule, b.Rule))
}
