package agent

import (
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"

	"github.com/doorman/doorman/registry/manifest"
)

const toolsPolicyFile = "policies/tool_manifest_policy.yaml"

type toolsPolicy struct {
	Tools map[string]struct {
		Risk tier `yaml:"risk"`
	} `yaml:"tools"`
	ReviewTiers []tier `yaml:"review_required_risk_tiers"`
}

// tier refuses a misspelt risk, which would exempt its tool from review.
type tier struct{ manifest.Tier }

func (t *tier) UnmarshalYAML(node ast.Node) error {
	var name string
	if err := yaml.NodeToValue(node, &name); err != nil {
		return err
	}
	if err := t.UnmarshalText([]byte(strings.ToLower(name))); err != nil {
		return &yaml.SyntaxError{Message: err.Error(), Token: node.GetToken()}
	}
	return nil
}

// ToolsDetails are the details of the tools gate. Each list holds sorted names.
type ToolsDetails struct {
	SourceFile   string   `json:"source_file"`
	Current      []string `json:"current_tools"`
	Added        []string `json:"added"`
	Removed      []string `json:"removed"`
	Changed      []string `json:"changed"`
	BaselineFile *string  `json:"baseline_file"`
	// Digests has the tool_sha256 of each current tool.
	Digests map[string]string `json:"tool_sha256"`
	// WithoutDigest are the tools in a review tier that only the baseline vouches for.
	WithoutDigest []string `json:"without_digest"`
}

// toolsInputs is everything that the tools gate and an approval go by.
type toolsInputs struct {
	policy   toolsPolicy
	log      reviewLog
	tools    []tool
	baseline []signature
	changes  manifest.Changes
}

func (w *Workspace) readToolsInputs() (in toolsInputs, err error) {
	if err := w.root.readPolicy(toolsPolicyFile, &in.policy); err != nil {
		return in, err
	}
	in.log, err = w.readLog(toolsLog)
	if err != nil {
		return in, err
	}
	in.baseline, err = w.readToolsBaseline()
	if err != nil {
		return in, err
	}
	in.tools, err = w.readTools()
	if err != nil {
		return in, err
	}
	in.changes, err = diffSignatures(in.baseline, signatures(in.tools))
	return in, err
}

func (p toolsPolicy) risk(t tool) manifest.Tier { return p.Tools[t.Name].Risk.Tier }

func (p toolsPolicy) classifies(t tool) bool { return p.risk(t) != 0 }

func (p toolsPolicy) needsReview(t tool) bool { return slices.Contains(p.ReviewTiers, tier{p.risk(t)}) }

func (t tool) signOff(profile string) logEntry {
	return logEntry{Tool: t.Name, Profile: profile, ToolSHA256: t.digest}
}

func toolNames(changes []manifest.Change) []string {
	var all []string
	for _, c := range changes {
		all = append(all, c.Name)
	}
	return all
}

func sortedContains(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}

func (w *Workspace) checkTools(r *Result) error {
	in, err := w.readToolsInputs()
	if err != nil {
		return err
	}
	details := ToolsDetails{
		SourceFile: w.toolsFile(),
		Added:      toolNames(in.changes.Added),
		Removed:    toolNames(in.changes.Removed),
		Digests:    map[string]string{},
	}
	if file := w.profile.Tools.BaselineFile; file != "" {
		details.BaselineFile = &file
	}
	for _, t := range in.tools {
		details.Current = append(details.Current, t.Name)
		details.Digests[t.Name] = t.digest
		if !in.policy.classifies(t) {
			r.fail("%s: the tool %s is not classified; give it a risk in %s (its name suggests %s)",
				t.position, t.Name, toolsPolicyFile, t.suggestedTier())
		}
	}
	w.checkToolSignOffs(r, in, &details)
	for _, name := range details.Removed {
		r.warn("the tool %s was removed; `doorman agent approve` takes it out of the baseline", name)
	}
	// An empty list is the right baseline for an agent without tools.
	wronglyEmpty := len(in.baseline) == 0 && len(in.tools) > 0
	if in.baseline == nil || wronglyEmpty {
		r.warn("the tool baseline is missing or empty, so every tool counts as added; " +
			"name tool_manifest.baseline_file and run `doorman agent approve`")
	}
	if details.WithoutDigest != nil {
		r.note("no sign-off with a digest covers the code of %s; `doorman agent approve` adds one", strings.Join(details.WithoutDigest, ", "))
	}
	r.Details = details
	return nil
}

// checkToolSignOffs fails the tools that lack a sign-off, the new ones first. It fills in Changed and WithoutDigest.
func (w *Workspace) checkToolSignOffs(r *Result, in toolsInputs, details *ToolsDetails) {
	changedSignatures := toolNames(in.changes.Changed)
	var ofNewTools, ofOtherTools []string
	for _, t := range in.tools {
		state := in.log.state(t.signOff(w.Profile))
		needsReview := in.policy.needsReview(t)
		added := sortedContains(details.Added, t.Name)
		// The baseline cannot show a change of body, nor one that was made to the baseline as well. The log can.
		changedSinceSignOff := needsReview && (state == outdated || state == superseded)
		changed := !added && (sortedContains(changedSignatures, t.Name) || changedSinceSignOff)
		if changed {
			details.Changed = append(details.Changed, t.Name)
		}
		if !needsReview || state == signed {
			continue
		}
		unsigned := fmt.Sprintf("%s-risk tool %s has no sign-off in %s for tool_sha256 %s%s; %s",
			in.policy.risk(t), t.Name, toolsLog, t.digest, state.explanation(), howToApprove)
		switch {
		case added:
			ofNewTools = append(ofNewTools, t.position+": the new "+unsigned)
		case changed:
			ofOtherTools = append(ofOtherTools, t.position+": the changed "+unsigned)
		case bool(w.profile.Tools.RequireDigests) || state == anonymous:
			ofOtherTools = append(ofOtherTools, t.position+": the "+unsigned)
		default:
			details.WithoutDigest = append(details.WithoutDigest, t.Name)
		}
	}
	for _, violation := range slices.Concat(ofNewTools, ofOtherTools) {
		r.fail("%s", violation)
	}
}
