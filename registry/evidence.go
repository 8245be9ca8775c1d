package registry

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Band is a letter grade. The zero value is no grade, and null in JSON.
type Band string

// The bands, best first. There is no D.
const (
	A Band = "A"
	B Band = "B"
	C Band = "C"
	F Band = "F"
)

// Known reports whether b is one of the four bands.
func (b Band) Known() bool { return b == A || b == B || b == C || b == F }

// Reaches reports whether b is a passing grade no worse than floor.
func (b Band) Reaches(floor Band) bool { return b.Known() && b != F && b <= floor }

// MarshalJSONTo writes no grade as null.
func (b Band) MarshalJSONTo(out *jsontext.Encoder) error { return Text(b).MarshalJSONTo(out) }

// UnmarshalJSONFrom reads a letter in either case, so that an f is an F.
func (b *Band) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	var letter string
	err := json.UnmarshalDecode(in, &letter)
	*b = Band(strings.ToUpper(strings.TrimSpace(letter)))
	return err
}

// Text is a string that is null in JSON when it is empty.
type Text string

// MarshalJSONTo writes empty text as null.
func (t Text) MarshalJSONTo(out *jsontext.Encoder) error {
	if t == "" {
		return out.WriteToken(jsontext.Null)
	}
	return out.WriteToken(jsontext.String(string(t)))
}

// Reason is why a server hard-failed. The zero value is no hard fail, and null in JSON.
type Reason string

// MarshalJSONTo writes no hard fail as null.
func (r Reason) MarshalJSONTo(out *jsontext.Encoder) error { return Text(r).MarshalJSONTo(out) }

// UnmarshalJSONFrom takes any value but null, false and "" for a hard fail:
// one in an unexpected shape must not read as clean.
func (r *Reason) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	switch in.PeekKind() {
	case '"':
		return json.UnmarshalDecode(in, (*string)(r))
	case 'n', 'f':
		*r = ""
	default:
		*r = "no reason given"
	}
	return in.SkipValue()
}

// Layers are the parts of a score, in percent. A nil layer was not measured.
type Layers struct {
	Static     *float64 `json:"static_pct"`
	Behavioral *float64 `json:"behavioral_pct"`
	Guidance   *float64 `json:"guidance_pct"`
}

// Unmeasured names the layers that have no figure.
func (l Layers) Unmeasured() []string {
	var names []string
	if l.Static == nil {
		names = append(names, "static")
	}
	if l.Behavioral == nil {
		names = append(names, "behavioural")
	}
	if l.Guidance == nil {
		names = append(names, "guidance")
	}
	return names
}

// Evidence is what a source said about a server, as an entry records it.
type Evidence struct {
	Grade    Band     `json:"grade"`
	Score    *float64 `json:"score"`
	HardFail Reason   `json:"hard_fail,omitzero"`
	// Source is who graded it, and API the address at which that source was asked.
	Source         string `json:"source,omitempty"`
	API            string `json:"api,omitempty"`
	Model          string `json:"model,omitempty"`
	Layers         Layers `json:"-"`
	AuditID        Text   `json:"audit_id"`
	EvidenceSHA256 string `json:"evidence_sha256,omitempty"`
	GradedAt       string `json:"graded_at,omitempty"`
	// Transcripts is the address of the source's evidence.
	Transcripts string `json:"transcripts,omitempty"`
}

// Fails reports a hard fail or an F. Either keeps a server off the allowlist until it is lifted.
func Fails(band Band, hardFail Reason) bool { return hardFail != "" || band == F }

// Failed is Fails for the evidence.
func (e Evidence) Failed() bool { return Fails(e.Grade, e.HardFail) }
