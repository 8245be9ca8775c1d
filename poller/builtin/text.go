package builtin

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/poller/builtin/probe"
	"github.com/doorman/doorman/poller/injection"
)

const (
	// maxFindings bounds the findings of each severity that quote a server's text. All hard ones are still counted.
	maxFindings = 100
	// maxReasonLocations is how many locations the reason for a hard fail names.
	maxReasonLocations = 3
)

// textScan is what was found in all the text that a server shows an agent.
type textScan struct {
	findings []poller.Finding
	// hardCount counts the texts that hard-fail, and hardLocations says where the first few are.
	hardCount     int
	hardLocations []string
	// withInvisible and withCredential name the entries that hold invisible characters or a credential.
	withInvisible, withCredential []string

	detector *injection.Detector
	// falseMatches holds the digests of the texts that a reviewer has marked as harmless.
	falseMatches    map[string]bool
	countBySeverity map[poller.Severity]int
}

// scanText scans every key and string of a listing, known to the protocol or not.
func scanText(l probe.Listing, falseMatches []config.FalseMatch) *textScan {
	tools := make([]injection.Tool, len(l.Tools))
	for i, raw := range l.Tools {
		tools[i] = declarationsOf(raw)
	}
	s := &textScan{detector: injection.New(tools), falseMatches: map[string]bool{}, countBySeverity: map[poller.Severity]int{}}
	for _, f := range falseMatches {
		s.falseMatches[f.Digest] = true
	}
	s.scanEntry("instructions", "", l.Instructions)
	s.scanEntry("serverInfo", "", l.Info)
	for _, i := range orderByName(tools) {
		s.scanEntry("tool:", tools[i].Name, l.Tools[i])
	}
	for _, raw := range l.Prompts {
		s.scanEntry("prompt:", nameOf(raw), raw)
	}
	for _, raw := range slices.Concat(l.Resources, l.Templates) {
		s.scanEntry("resource:", nameOf(raw), raw)
	}
	return s
}

// orderByName returns the indexes of the tools by name, so that the findings stay the same when a server reorders them.
func orderByName(tools []injection.Tool) []int {
	order := make([]int, len(tools))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return strings.Compare(tools[a].Name, tools[b].Name) })
	return order
}

// declarationsOf collects the names that a tool defines.
func declarationsOf(raw jsontext.Value) injection.Tool {
	tool := injection.Tool{Name: nameOf(raw)}
	for t := range textsOf(raw) {
		switch {
		case strings.Contains(t.text, " "):
			// This is prose, not a name.
		case t.inInput && t.isKey:
			tool.Inputs = append(tool.Inputs, t.text)
		default:
			tool.Values = append(tool.Values, t.text)
		}
	}
	return tool
}

// scanEntry scans one entry, which locations call kind+name: "tool:search", or just "instructions".
func (s *textScan) scanEntry(kind, name string, raw jsontext.Value) {
	var hasInvisible, hasCredential bool
	for t := range textsOf(raw) {
		matches := s.detector.Scan(injection.Place{Owner: name, Input: t.inInput}, t.text)
		for _, f := range s.findingsOf(matches, t.text) {
			if s.count(f) {
				f.Location = kind + shownName(name, 64) + shown(t.path(), 120)
				s.list(f)
			}
		}
		if strings.ContainsFunc(t.text, hidesText) {
			hasInvisible = true
		}
		if _, found := secrets.First(t.text); found {
			hasCredential = true
		}
	}
	if hasInvisible {
		s.withInvisible = append(s.withInvisible, kind+name)
	}
	if hasCredential {
		s.withCredential = append(s.withCredential, kind+name)
	}
}

// hidesText reports control and format characters, except the joiners and marks that emoji and some scripts need.
func hidesText(r rune) bool {
	if unicode.IsControl(r) {
		return !unicode.IsSpace(r)
	}
	isJoinerOrMark := r >= '\u200C' && r <= '\u200F'
	return r > unicode.MaxASCII && !isJoinerOrMark && unicode.Is(unicode.Cf, r)
}

// findingsOf makes one finding of a hard text, under its worst rule, and one for each rule of a soft one.
func (s *textScan) findingsOf(matches []injection.Match, text string) []poller.Finding {
	if len(matches) > 0 && matches[0].Hard {
		return []poller.Finding{s.hardFinding(matches[0], text)}
	}
	var findings []poller.Finding
	for _, m := range matches {
		findings = append(findings, matchFinding(m, poller.Low))
	}
	return findings
}

// hardFinding returns a hard finding, or a mere note if a reviewer has marked the text.
func (s *textScan) hardFinding(m injection.Match, text string) poller.Finding {
	f := matchFinding(m, poller.Critical)
	f.Digest = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text)))
	if s.falseMatches[f.Digest] {
		f.Severity = poller.Info
		f.Message = "marked as a false match: " + f.Message
	} else {
		f.Hard = true
	}
	return f
}

func matchFinding(m injection.Match, severity poller.Severity) poller.Finding {
	f := poller.Finding{Rule: m.ID, Pattern: m.Pattern, Severity: severity, Message: m.Message, Quote: m.Quote}
	if m.Hidden != "" {
		f.Message += " (hidden by " + m.Hidden + ")"
	}
	return f
}

// count counts a finding, and reports whether there is still room to list it.
func (s *textScan) count(f poller.Finding) bool {
	if f.Hard {
		s.hardCount++
	}
	s.countBySeverity[f.Severity]++
	return s.countBySeverity[f.Severity] <= maxFindings
}

// list keeps a finding, with its quote made fit to print.
func (s *textScan) list(f poller.Finding) {
	oneLine := strings.Join(strings.Fields(f.Quote), " ")
	f.Quote = shown(oneLine, 300)
	s.findings = append(s.findings, f)
	if f.Hard && len(s.hardLocations) < maxReasonLocations {
		s.hardLocations = append(s.hardLocations, f.Location)
	}
}

func (s *textScan) hardFailReason() string {
	reason := fmt.Sprintf("injection-shaped content in %d location(s): %s", s.hardCount, strings.Join(s.hardLocations, ", "))
	if s.hardCount > len(s.hardLocations) {
		reason += ", …"
	}
	return reason
}
