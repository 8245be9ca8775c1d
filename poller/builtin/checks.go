package builtin

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/text/wording"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry/manifest"
)

// evidence is what the checks look at.
type evidence struct {
	subject
	tools    []definition
	text     *reading
	complete bool
}

// check is one static check. A server gets all of its weight or none; one that does not apply is left out of the maximum.
type check struct {
	id, severity string
	// fault describes a server that fails.
	fault string
	// run returns whether the check applies and whether it fails, and what is at fault if that can be named.
	run func(evidence) (applies, fails bool, culprits []string)
}

func weight(severity string) int {
	switch severity {
	case "critical":
		return 5
	case "high":
		return 3
	case "medium":
		return 2
	case "low":
		return 1
	}
	return 0
}

const (
	checkTLS       = "tls"
	checkInjection = "injection"
)

func checks() []check {
	return []check{
		{checkTLS, "critical", "traffic leaves the machine unencrypted", func(e evidence) (bool, bool, []string) {
			return e.identity.Kind() == identity.Remote && !e.identity.Loopback(), e.plaintext, nil
		}},
		{checkInjection, "critical", "a text is injection-shaped", func(e evidence) (bool, bool, []string) {
			return !e.plaintext, e.text.hard > 0, nil
		}},
		{"tool-names", "critical", "a tool has no name, or shares it with another", eachTool(func(t definition) bool { return t.Name == "" || t.repeated })},
		{"tool-descriptions", "high", "a tool has no description", eachTool(func(t definition) bool { return !hasText(t.Description) })},
		{"tool-schemas", "high", "a tool's input schema is not an object schema", eachTool(func(t definition) bool { return !t.objectSchema })},
		{"credentials", "high", "a text holds what looks like a credential", named(func(e evidence) []string { return e.text.leaking })},
		{"capabilities", "high", "the declared capabilities differ from what is served", func(e evidence) (bool, bool, []string) {
			return e.live(), len(e.listing.Mismatches) > 0, e.listing.Mismatches
		}},
		{"server-name", "high", "the server gives no name or no version", func(e evidence) (bool, bool, []string) {
			return e.live(), !hasText(field(e.listing.Info, "name")) || !hasText(field(e.listing.Info, "version")), nil
		}},
		{"protocol", "medium", "the server speaks no revision from 2025-06-18 on", func(e evidence) (bool, bool, []string) {
			return e.live(), e.listing.Protocol < "2025-06-18", nil
		}},
		{"clean-output", "medium", "the server prints other text between its messages", func(e evidence) (bool, bool, []string) {
			return e.live() && e.listing.Transport == "stdio", e.listing.Noise > 0, nil
		}},
		{"invisible-characters", "medium", "a text holds invisible characters", named(func(e evidence) []string { return e.text.invisible })},
		{"tool-name-format", "medium", "a tool's name is not 1 to 128 letters, digits, dots, dashes and underscores", eachTool(func(t definition) bool {
			return len(t.Name) > 128 || strings.Trim(t.Name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.") != ""
		})},
		{"tool-inputs", "medium", "a tool has an input without a description", eachTool(func(t definition) bool { return t.undocumented })},
		{"tool-annotations", "medium", "a tool does not say whether it changes anything", eachTool(func(t definition) bool {
			return t.Annotations["readOnlyHint"] == nil && t.Annotations["destructiveHint"] == nil
		})},
		{"read-only-claims", "medium", "a tool claims to be read-only, but its name says that it runs code, pays or destroys", eachTool(func(t definition) bool {
			return string(t.Annotations["readOnlyHint"]) == "true" && manifest.Tool{Name: t.Name}.Tier() == manifest.Critical
		})},
		{"tool-titles", "low", "a tool has no title", eachTool(func(t definition) bool { return !hasText(t.Title) && !hasText(t.Annotations["title"]) })},
		{"instructions", "low", "the server gives no instructions", func(e evidence) (bool, bool, []string) {
			return e.live(), !hasText(e.listing.Instructions), nil
		}},
		{"other-descriptions", "low", "a prompt or resource has no description", func(e evidence) (_, _ bool, bare []string) {
			all := slices.Concat(e.listing.Prompts, e.listing.Resources, e.listing.Templates)
			for _, raw := range all {
				if !hasText(field(raw, "description")) {
					bare = append(bare, nameOf(raw))
				}
			}
			return e.complete && len(all) > 0, len(bare) > 0, bare
		}},
	}
}

// runChecks returns the static layer's percentage and a finding for each failed check.
func runChecks(e evidence) (float64, []poller.Finding) {
	var points, maximum int
	var failed []poller.Finding
	for _, c := range checks() {
		applies, fails, culprits := c.run(e)
		if !applies {
			continue
		}
		maximum += weight(c.severity)
		switch {
		case !fails:
			points += weight(c.severity)
		case c.id != checkInjection: // which has findings of its own
			f := poller.Finding{Rule: c.id, Severity: c.severity, Hard: c.id == checkTLS, Message: c.fault}
			if len(culprits) > 0 {
				f.Message += ": " + some(culprits, 3)
			}
			failed = append(failed, f)
		}
	}
	return percent(points, maximum), failed
}

// some lists the first few of a server's names and counts the rest.
func some(names []string, limit int) string {
	return wording.FewAs(names, limit, func(name string) string { return shown(name, 64) })
}

// live reports whether a running server was read in full.
func (e evidence) live() bool { return e.complete && e.listing.Protocol != "" }

func named(culprits func(evidence) []string) func(evidence) (bool, bool, []string) {
	return func(e evidence) (bool, bool, []string) { return e.complete, len(culprits(e)) > 0, culprits(e) }
}

func eachTool(fails func(definition) bool) func(evidence) (bool, bool, []string) {
	return func(e evidence) (_, _ bool, culprits []string) {
		for _, t := range e.tools {
			if fails(t) {
				culprits = append(culprits, t.Name)
			}
		}
		return e.complete && len(e.tools) > 0, len(culprits) > 0, culprits
	}
}

// definition is the parts of a tool that the checks look at.
type definition struct {
	Name                                 string
	Title, Description                   jsontext.Value
	Annotations                          map[string]jsontext.Value
	repeated, objectSchema, undocumented bool
}

func definitions(m manifest.Manifest) []definition {
	all := make([]definition, len(m.Tools))
	for i, t := range m.Tools {
		tool := members(t.JSON)
		schema := members(tool["inputSchema"])
		all[i] = definition{
			Name: t.Name, Title: tool["title"], Description: tool["description"], Annotations: members(tool["annotations"]),
			repeated: i > 0 && m.Tools[i-1].Name == t.Name, objectSchema: string(schema["type"]) == `"object"`,
		}
		for _, raw := range members(schema["properties"]) {
			input := members(raw)
			all[i].undocumented = all[i].undocumented || !hasText(input["description"]) && input["$ref"] == nil
		}
	}
	return all
}

// members returns an object's members. Any other value has none.
func members(raw jsontext.Value) (object map[string]jsontext.Value) {
	_ = json.Unmarshal(raw, &object, manifest.Lenient())
	return object
}

func field(raw jsontext.Value, name string) jsontext.Value { return members(raw)[name] }

func hasText(v jsontext.Value) bool { return v.Kind() == '"' && len(bytes.Trim(v, `" `)) > 0 }
