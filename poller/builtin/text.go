package builtin

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/poller/builtin/probe"
	"github.com/doorman/doorman/poller/injection"
	"github.com/doorman/doorman/registry/manifest"
)

// maxFindings bounds the findings of each severity that quote a server's text. All hard ones are still counted.
const maxFindings = 100

// reading is what was found in all the text that a server shows an agent.
type reading struct {
	findings []poller.Finding
	// hard counts the texts that hard-fail, and places names the first of them.
	hard   int
	places []string
	// invisible and leaking name the entries that hold hidden characters or a credential.
	invisible, leaking []string

	detector *injection.Detector
	waived   map[string]bool
	listed   map[string]int
}

// read scans every key and string of a listing, known to the protocol or not.
func read(l probe.Listing, falseMatches []config.FalseMatch) *reading {
	r := &reading{waived: map[string]bool{}, listed: map[string]int{}}
	for _, f := range falseMatches {
		r.waived[f.Digest] = true
	}
	tools := make([]injection.Tool, len(l.Tools))
	for i, raw := range l.Tools {
		tools[i] = declared(raw)
	}
	r.detector = injection.New(tools)
	r.entry("instructions", "", l.Instructions)
	r.entry("serverInfo", "", l.Info)
	// Sorting keeps the findings the same when a server reorders its tools.
	order := make([]int, len(tools))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return strings.Compare(tools[a].Name, tools[b].Name) })
	for _, i := range order {
		r.entry("tool:", tools[i].Name, l.Tools[i])
	}
	for _, raw := range l.Prompts {
		r.entry("prompt:", nameOf(raw), raw)
	}
	for _, raw := range slices.Concat(l.Resources, l.Templates) {
		r.entry("resource:", nameOf(raw), raw)
	}
	return r
}

func nameOf(raw jsontext.Value) string {
	var entry struct {
		Name any `json:"name"`
	}
	_ = json.Unmarshal(raw, &entry, manifest.Lenient())
	name, _ := entry.Name.(string)
	return name
}

// declared collects the names that a tool defines.
func declared(raw jsontext.Value) injection.Tool {
	tool := injection.Tool{Name: nameOf(raw)}
	dec := jsontext.NewDecoder(bytes.NewBuffer(raw), manifest.Lenient())
	for text, input := range texts(dec) {
		switch {
		case strings.Contains(text, " "):
		case input && isKey(dec):
			tool.Inputs = append(tool.Inputs, text)
		default:
			tool.Values = append(tool.Values, text)
		}
	}
	return tool
}

// texts yields each key and string of an entry, and whether it describes an input.
func texts(dec *jsontext.Decoder) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		var input bool
		for token, err := dec.ReadToken(); err == nil; token, err = dec.ReadToken() {
			if token.Kind() != '"' {
				continue
			}
			text := token.String()
			if dec.StackDepth() == 1 && isKey(dec) {
				input = text == "inputSchema" || text == "arguments"
			}
			if !yield(text, input) {
				return
			}
		}
	}
}

// isKey reports whether the token just read is the name of a member.
func isKey(dec *jsontext.Decoder) bool {
	kind, read := dec.StackIndex(dec.StackDepth())
	return kind == '{' && read%2 == 1
}

func (r *reading) entry(kind, name string, raw jsontext.Value) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(raw), manifest.Lenient())
	location := func() string {
		return kind + shown(name, 64) + shown(strings.ReplaceAll(string(dec.StackPointer()), "/", "."), 120)
	}
	var invisible, leaking bool
	for text, input := range texts(dec) {
		if matches := r.detector.Scan(injection.Place{Owner: name, Input: input}, text); len(matches) > 0 {
			r.record(matches, text, location)
		}
		_, holdsSecret := secrets.First(text)
		invisible, leaking = invisible || strings.ContainsFunc(text, hidesText), leaking || holdsSecret
	}
	if invisible {
		r.invisible = append(r.invisible, kind+name)
	}
	if leaking {
		r.leaking = append(r.leaking, kind+name)
	}
}

// hidesText leaves out the joiners and marks that emoji and some scripts need.
func hidesText(r rune) bool {
	return unicode.IsControl(r) && !unicode.IsSpace(r) || r > unicode.MaxASCII && (r < 0x200C || r > 0x200F) && unicode.Is(unicode.Cf, r)
}

// record makes one finding of a hard text, under its worst rule, and one for each rule of a soft one.
func (r *reading) record(matches []injection.Match, text string, location func() string) {
	var digest string
	if matches[0].Hard {
		matches, digest = matches[:1], fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text)))
	}
	for _, m := range matches {
		f := poller.Finding{Rule: m.ID, Severity: "low", Message: m.Message, Digest: digest}
		if m.Hidden != "" {
			f.Message += " (hidden by " + m.Hidden + ")"
		}
		switch {
		case m.Hard && r.waived[digest]:
			f.Severity, f.Message = "info", "marked as a false match: "+f.Message
		case m.Hard:
			f.Severity, f.Hard = "critical", true
			r.hard++
		}
		if r.listed[f.Severity]++; r.listed[f.Severity] > maxFindings {
			continue
		}
		f.Location, f.Quote = location(), shown(strings.Join(strings.Fields(m.Quote), " "), 300)
		r.findings = append(r.findings, f)
		if f.Hard && len(r.places) < 3 {
			r.places = append(r.places, f.Location)
		}
	}
}

func (r *reading) reason() string {
	reason := fmt.Sprintf("injection-shaped content in %d location(s): %s", r.hard, strings.Join(r.places, ", "))
	if r.hard > len(r.places) {
		reason += ", …"
	}
	return reason
}
