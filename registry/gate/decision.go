package gate

import (
	"fmt"
	"slices"
	"strings"
)

// Verdict is how far a call may go. Verdicts compare with < and >.
type Verdict uint8

// The verdicts.
const (
	// Pass leaves the call to the client's own permissions.
	Pass Verdict = iota
	// Auth needs a person's consent.
	Auth
	// Block refuses the call.
	Block
)

var verdictNames = [...]string{"PASS", "AUTH", "BLOCK"}

func (v Verdict) String() string { return verdictNames[v] }

// MarshalText writes the verdict's name.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads a verdict's name in either case.
func (v *Verdict) UnmarshalText(name []byte) error {
	i := slices.Index(verdictNames[:], strings.ToUpper(string(name)))
	if i < 0 {
		return fmt.Errorf("unknown verdict %q: use PASS, AUTH or BLOCK", name)
	}
	*v = Verdict(i)
	return nil
}

// Decision is every objection to one call. The zero value passes.
type Decision struct {
	Reasons []Reason
	// Monitor is set when only firm reasons are acted on.
	Monitor bool
	// Digest stands for the call, once it is ready to take a person's consent.
	Digest string
	// Consent is the id of an earlier refusal of this call, to which a person has said yes. It lifts each AUTH.
	Consent string
}

// Refuse is the decision on a call that could not be judged.
func Refuse(reason Reason) Decision { return Decision{Reasons: []Reason{reason}} }

// Verdict is what happens to the call.
func (d Decision) Verdict() Verdict {
	verdict := Pass
	for _, reason := range d.Reasons {
		verdict = max(verdict, d.weight(reason))
	}
	return verdict
}

// Enforced is the verdict that the call has outside monitor mode.
func (d Decision) Enforced() Verdict {
	return Decision{Reasons: d.Reasons, Consent: d.Consent}.Verdict()
}

// TakesConsent reports whether a person's yes would let the call through.
func (d Decision) TakesConsent() bool {
	return d.Verdict() == Auth && !slices.ContainsFunc(d.Reasons, func(r Reason) bool { return r.forAPerson })
}

// Stricter reports whether d objects more than other.
func (d Decision) Stricter(other Decision) bool {
	if d.Verdict() != other.Verdict() {
		return d.Verdict() > other.Verdict()
	}
	return d.Enforced() > other.Enforced()
}

func (d Decision) weight(reason Reason) Verdict {
	meaning := reason.Code.Meaning()
	isHeldBack := d.Monitor && !meaning.Firm
	isConsented := d.Consent != "" && meaning.Verdict == Auth
	if isHeldBack || isConsented {
		return Pass
	}
	return meaning.Verdict
}

// Explain words the reasons that decided the verdict, for an agent or a
// person. canAsk says whether the client will prompt for an AUTH.
func (d Decision) Explain(canAsk bool) string {
	verdict := d.Verdict()
	outcome := "blocked"
	if verdict == Auth {
		outcome = "blocked, as it needs a person's consent and this client cannot ask"
		if canAsk {
			outcome = "needs your consent"
		}
	}
	var lines []string
	for _, reason := range d.Reasons {
		if d.weight(reason) != verdict {
			continue
		}
		lines = append(lines, fmt.Sprintf("doorman: %s: %s [%s]", outcome, reason.Message, reason.Code))
		if reason.Fix != "" && !slices.Contains(lines, reason.Fix) {
			lines = append(lines, reason.Fix)
		}
	}
	return strings.Join(lines, "\n")
}
