package agent

import (
	"cmp"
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
	policy toolsPolicy
	log    reviewLog
	toolbox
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
	in.toolbox, err = w.readTools()
	if err != nil {
		return in, err
	}
	in.changes, err = diffSignatures(in.baseline, signatures(in.tools))
	return in, err
}

// risk lets an entry for a tool's full name win over one for all tools of its short name.
func (p toolsPolicy) risk(t tool) manifest.Tier {
	return cmp.Or(p.Tools[t.fullName].Risk.Tier, p.Tools[t.shortName].Risk.Tier)
}

func (p toolsPolicy) lists(t tool) bool {
	_, byFullName := p.Tools[t.fullName]
	_, byShortName := p.Tools[t.shortName]
	return byFullName || byShortName
}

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
	in.sources.failUnread(r)
	// Once the baseline has no tool that is gone, a missing file is one whose removal was approved.
	if in.baseline == nil || details.Removed != nil {
		for _, absence := range in.absences {
			r.fail("%v. If the file was removed, %s", absence, howToApprove)
		}
	}
	for _, t := range in.tools {
		details.Current = append(details.Current, t.Name)
		details.Digests[t.Name] = t.digest
		if !in.policy.classifies(t) {
			r.fail("%s: the tool %s is not classified. If it is no tool, %s. Otherwise give it a risk in %s and run "+
				"`doorman agent approve`, which guesses one for a tool that is not listed (its name suggests %s)",
				t.position, t.Name, howToIgnore(t.fullName), toolsPolicyFile, t.suggestedTier())
		}
	}
	w.checkToolSignOffs(r, in, &details)
	for _, name := range details.Removed {
		if slices.ContainsFunc(in.tools, func(t tool) bool { return t.shortName == name }) {
			r.warn("several tools are called %s, so each goes by its file and name", name)
			continue
		}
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

// awaitsApproval decides for a tool that the baseline lacks, and that neither its review tier nor the lack of a risk fails.
// In policy-gate-mcp's profiles a sign-off is enough. With require_digests it is not, since it may date from before a removal.
func (w *Workspace) awaitsApproval(in toolsInputs, t tool, state signOffState) bool {
	if in.baseline == nil || !in.policy.classifies(t) {
		return false
	}
	return state != signed || bool(w.profile.Tools.RequireDigests)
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
			if added && w.awaitsApproval(in, t, state) {
				unapproved := fmt.Sprintf("%s: the new tool %s has not been approved; %s", t.position, t.Name, howToApprove)
				ofNewTools = append(ofNewTools, unapproved)
			}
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
