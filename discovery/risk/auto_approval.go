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
	Why: "The prompt is the last check on a call that injected text asked for. High when it is off for every tool, or for one that runs commands; " +
		"low for tools that only create or change things; quiet for tools that only read, or whose well-known server reaches nothing.",
	Fix: "Approve only the tools that read, each by name.",
}

func findAutoApproval(s *server) []Finding {
	approval := s.AutoApproval
	if harmless := s.reach.Known && len(s.reach.Capabilities) == 0 && s.tools.Tools == nil; approval == nil || harmless && !approval.All {
		return nil
	}
	if approval.All {
		return []Finding{{Severity: High, Line: approval.Line, Message: "its " + approval.Key + " setting runs every tool without asking"}}
	}
	var acting []string
	worst := manifest.Low
	for _, name := range approval.Tools {
		tool, pinned := s.tools.Find(name)
		if !pinned {
			tool = manifest.Tool{Name: name}
		}
		if tier := tool.Tier(); tier > manifest.Low {
			acting, worst = append(acting, name), max(worst, tier)
		}
	}
	if acting == nil {
		return nil
	}
	slices.Sort(acting)
	severity := map[manifest.Tier]Severity{manifest.Medium: Low, manifest.High: Medium, manifest.Critical: High}[worst]
	return []Finding{{Severity: severity, Line: approval.Line, about: strings.Join(acting, " "),
		Message: fmt.Sprintf("%s runs %s without asking", approval.Key, wording.Few(acting, 3)), Fix: "Keep only tools that read in " + approval.Key + "."}}
}
