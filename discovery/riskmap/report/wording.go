package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/internal/text/wording"
	"github.com/doorman/doorman/registry"
)

// The words that the formats for people share. Each format escapes them in its own way.

// Lengths past which a name or a sentence from a config is cut short.
const (
	maxName = 60
	maxText = 400
)

func headline(m riskmap.Map) string {
	s := m.Summary
	if m.Fleet != nil {
		return fleetHeadline(s)
	}
	if len(m.Configs) == 0 {
		return "No MCP configs found"
	}
	if s.Configs == 0 {
		return "No MCP configs found that a client loads"
	}
	text := wording.Count(s.Identities, "MCP server")
	if s.Servers != s.Identities {
		text += fmt.Sprintf(", defined %d times,", s.Servers)
	}
	return fmt.Sprintf("%s in %s of %s", text, wording.Count(s.Configs, "config"), wording.Count(s.Clients, "client"))
}

// A tally is a count of findings. Severity is risk.None for the waived.
type tally struct {
	Severity risk.Severity
	Count    int
	Label    string
}

func (t tally) String() string { return fmt.Sprintf("%d %s", t.Count, t.Label) }

func tallies(s riskmap.Summary) []tally {
	var list []tally
	for severity := risk.Critical; severity > risk.None; severity-- {
		list = append(list, tally{Severity: severity, Count: s.Findings.Of(severity), Label: severity.String()})
	}
	list = append(list, tally{Severity: risk.None, Count: s.Waived, Label: "waived"})
	return slices.DeleteFunc(list, func(t tally) bool { return t.Count == 0 })
}

func incomplete(m riskmap.Map) string {
	return "Incomplete: " + wording.CountOf(len(m.Problems), "file or folder", "files or folders") + " could not be read"
}

// visible shortens text and shows its invisible characters.
func visible(text string) string { return escape.Line(escape.Clip(text, maxText)) }

// listed joins the first few items and counts the rest.
func listed(items []string, limit int) string {
	return wording.FewAs(items, limit, func(item string) string { return escape.Clip(item, maxName) })
}

// identityText spells an npm scope as people do; identity.Parse reads it back.
func identityText(id identity.Identity) string {
	switch id.Kind() {
	case identity.None:
		return "no identity: the config does not say what it runs"
	case identity.Package:
		return strings.Replace(id.String(), "/%40", "/@", 1)
	}
	return id.String()
}

func riskLabel(s risk.Severity) string {
	if s == risk.None {
		return "ok"
	}
	return s.String()
}

func findingLabel(f risk.Finding) string {
	if f.Waiver != nil {
		return "waived"
	}
	return f.Severity.String()
}

// advice is what to do about a finding, or why nothing is to be done.
func advice(f risk.Finding) string {
	switch {
	case f.Waiver == nil:
		return f.Fix
	case f.Waiver.Expires != "":
		return fmt.Sprintf("Waived until %s: %s", f.Waiver.Expires, f.Waiver.Reason)
	}
	return "Waived: " + f.Waiver.Reason
}

// named puts the server's name before a finding's message.
func named(f risk.Finding) string {
	if f.Server == "" {
		return f.Message
	}
	return escape.Clip(f.Server, maxName) + ": " + f.Message
}

func trustWord(trust registry.Trust) string {
	switch trust {
	case registry.TrustGraded, registry.TrustOperator:
		return "allowed"
	case registry.TrustDenied:
		return "denied"
	default:
		return "unreviewed"
	}
}

func trustText(s *riskmap.Server) string {
	text := trustWord(s.Trust)
	if s.Trust == registry.TrustOperator {
		text += " by operator"
	}
	if s.Grade != "" {
		text += ", grade " + s.Grade
	}
	if s.TrustNote != "" {
		text += " (" + s.TrustNote + ")"
	}
	return text
}

// groupTrustText gives the worst standing among a server's definitions and, if others stand better, how far it goes.
func groupTrustText(g riskmap.Group) string {
	least := g.LeastTrusted()
	alike := slices.DeleteFunc(slices.Clone(g.Servers), func(s *riskmap.Server) bool { return s.Trust != least.Trust })
	switch {
	case len(alike) == len(g.Servers):
		return trustText(least)
	case len(g.Machines) > 0:
		return fmt.Sprintf("%s on %d of %s", trustText(least), len(riskmap.MachinesOf(alike)), machines(len(g.Machines)))
	}
	return fmt.Sprintf("%s in %d of %d places", trustText(least), len(alike), len(g.Servers))
}

// circumstances says how a definition applies, such as "Cursor, off".
func circumstances(s *riskmap.Server) string {
	text := clients.Title(s.Client)
	if s.Scope == clients.Local && s.Project != "" {
		text += ", for " + s.Project[strings.LastIndexAny(s.Project, `/\`)+1:]
	}
	if s.Disabled {
		text += ", off"
	}
	return text
}
