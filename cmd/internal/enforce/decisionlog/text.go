package decisionlog

import (
	"cmp"
	"strings"
	"time"

	"github.com/doorman/doorman/registry/gate"
)

// LocalTime words a time of the log.
func LocalTime(t time.Time) string { return t.Local().Format(time.DateTime) }

// Outcome words the verdict, with what softened it.
func (r Record) Outcome() string {
	switch {
	case r.Would != gate.Pass:
		return r.Verdict.String() + " (would " + r.Would.String() + ")"
	case r.Consent != "":
		return r.Verdict.String() + " (consent)"
	}
	return r.Verdict.String()
}

// ServerLabel is the server's name, or else its identity.
func (r Record) ServerLabel() string { return cmp.Or(r.Server, r.Identity) }

// CodeList is the codes of the reasons, with commas between them.
func (r Record) CodeList() string {
	var codes []string
	for _, code := range r.Codes() {
		codes = append(codes, string(code))
	}
	return strings.Join(codes, ",")
}

// A Fact is one line of an explanation. One without a Name goes on from the one before. Value is not escaped.
type Fact struct{ Name, Value string }

// Headline is the start of an explanation.
func (r Record) Headline() string { return r.Outcome() + " at " + LocalTime(r.Time) }

// CallFacts say who called what.
func (r Record) CallFacts() []Fact {
	var facts []Fact
	add := func(name, value string) {
		if value != "" {
			facts = append(facts, Fact{name, value})
		}
	}
	add("client", r.Client)
	add("folder", r.Folder)
	add("server", r.Server)
	add("identity", r.Identity)
	add("version", r.Version)
	add("tool", r.Tool)
	if r.Consent != "" {
		add("consent", "a person said yes to the refusal "+r.Consent)
	}
	return facts
}

// ReasonFacts say why, with the meaning of each code.
func (r Record) ReasonFacts() []Fact {
	var facts []Fact
	for _, reason := range r.Reasons {
		facts = append(facts, Fact{"reason", string(reason.Code) + ": " + reason.Code.Meaning().Summary}, Fact{Value: reason.Message})
		if reason.Fix != "" {
			facts = append(facts, Fact{Value: reason.Fix})
		}
	}
	return facts
}
