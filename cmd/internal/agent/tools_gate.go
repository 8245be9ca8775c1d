package agent

import (
	"fmt"
	"maps"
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

// toolsReview is everything that the tools gate and an approval go by.
type toolsReview struct {
	policy   toolsPolicy
	log      reviewLog
	tools    []tool
	baseline []signature
	changes  manifest.Changes
}

func (w *Workspace) readToolsReview() (v toolsReview, err error) {
	if err = w.root.policy(toolsPolicyFile, &v.policy); err != nil {
		return v, err
	}
	if v.log, err = w.readLog(toolsLog); err != nil {
		return v, err
	}
	if v.baseline, err = w.readToolsBaseline(); err != nil {
		return v, err
	}
	if v.tools, err = w.readTools(); err != nil {
		return v, err
	}
	v.changes, err = diffSignatures(v.baseline, signatures(v.tools))
	return v, err
}

func (p toolsPolicy) risk(t tool) manifest.Tier { return p.Tools[t.Name].Risk.Tier }

func (p toolsPolicy) needsReview(t tool) bool { return slices.Contains(p.ReviewTiers, tier{p.risk(t)}) }

func (t tool) signOff(profile string) logEntry {
	return logEntry{Tool: t.Name, Profile: profile, ToolSHA256: t.digest}
}

func names(changes []manifest.Change) []string {
	var all []string
	for _, c := range changes {
		all = append(all, c.Name)
	}
	return all
}

func holds(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}

func (w *Workspace) reviewTools(r *Result) error {
	v, err := w.readToolsReview()
	if err != nil {
		return err
	}
	details := ToolsDetails{SourceFile: w.toolsFile(), Added: names(v.changes.Added), Removed: names(v.changes.Removed), Digests: map[string]string{}}
	if file := w.profile.Tools.BaselineFile; file != "" {
		details.BaselineFile = &file
	}
	for _, t := range v.tools {
		details.Digests[t.Name] = t.digest
		if v.policy.risk(t) == 0 {
			r.fail("%s: the tool %s is not classified; give it a risk in %s (its name suggests %s)", t.position, t.Name, toolsPolicyFile, t.suggestedTier())
		}
	}
	details.Current = slices.Sorted(maps.Keys(details.Digests))
	changed := names(v.changes.Changed)
	var later []string
	for _, t := range v.tools {
		state, reviewed := v.log.state(t.signOff(w.Profile)), v.policy.needsReview(t)
		added := holds(details.Added, t.Name)
		// The baseline cannot show a change of body, nor one that was made to the baseline as well.
		edited := !added && (holds(changed, t.Name) || reviewed && (state == outdated || state == superseded))
		if edited {
			details.Changed = append(details.Changed, t.Name)
		}
		lacks := fmt.Sprintf("%s-risk tool %s has no sign-off in %s for tool_sha256 %s%s; %s", v.policy.risk(t), t.Name, toolsLog, t.digest, state, howToApprove)
		switch {
		case !reviewed || state == signed:
		case added:
			r.fail("%s: the new %s", t.position, lacks)
		case edited:
			later = append(later, t.position+": the changed "+lacks)
		case bool(w.profile.Tools.RequireDigests) || state == anonymous:
			later = append(later, t.position+": the "+lacks)
		default:
			details.WithoutDigest = append(details.WithoutDigest, t.Name)
		}
	}
	for _, violation := range later {
		r.fail("%s", violation)
	}
	for _, name := range details.Removed {
		r.warn("the tool %s was removed; `doorman agent approve` takes it out of the baseline", name)
	}
	if len(v.baseline) == 0 && (v.baseline == nil || len(v.tools) > 0) {
		r.warn("the tool baseline is missing or empty, so every tool counts as added; name tool_manifest.baseline_file and run `doorman agent approve`")
	}
	if details.WithoutDigest != nil {
		r.note("no sign-off with a digest covers the code of %s; `doorman agent approve` adds one", strings.Join(details.WithoutDigest, ", "))
	}
	r.Details = details
	return nil
}
