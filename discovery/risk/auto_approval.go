package risk

import (
	"fmt"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/text/wording"
	"github.com/doorman/doorman/registry/manifest"
)

var autoApproval = Rule{
	ID: "auto-approval", Severity: Medium, server: findAutoApproval,
	Title: "Tools run without a prompt",
	Why: "The prompt is the last check on a call that injected text asked for. " +
		"High when it is off for every tool, or for one that runs commands; " +
		"low for tools that only create or change things; quiet for tools that only read, or whose well-known server reaches nothing.",
	Fix: "Approve only the tools that read, each by name.",
}

func findAutoApproval(s *server) []Finding {
	approval := s.AutoApproval
	if approval == nil {
		return nil
	}
	if approval.All {
		return []Finding{{Severity: High, Line: approval.Line, Message: "its " + approval.Key + " setting runs every tool without asking"}}
	}
	reachesNothing := s.wellKnown != nil && len(s.reach.Capabilities) == 0 && s.pinnedTools.Tools == nil
	if reachesNothing {
		return nil
	}
	var acting []string
	worst := manifest.Low
	for _, name := range approval.Tools {
		tool, pinned := s.pinnedTools.Find(name)
		if !pinned {
			tool = manifest.Tool{Name: name}
		}
		if tier := tool.Tier(); tier > manifest.Low {
			acting = append(acting, name)
			worst = max(worst, tier)
		}
	}
	if acting == nil {
		return nil
	}
	slices.Sort(acting)
	return []Finding{{
		Severity: unpromptedSeverity(worst),
		Line:     approval.Line,
		About:    strings.Join(acting, " "),
		Message:  fmt.Sprintf("%s runs %s without asking", approval.Key, wording.Few(acting, 3)),
		Fix:      "Keep only tools that read in " + approval.Key + ".",
	}}
}

func unpromptedSeverity(tier manifest.Tier) Severity {
	switch tier {
	case manifest.Critical:
		return High
	case manifest.High:
		return Medium
	default:
		return Low
	}
}
