package gate

import (
	"fmt"
	"slices"

	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/registry"
)

// Approvable lists the codes that the approval of a tool settles.
func Approvable() []Code {
	return []Code{CredentialOutbound, ProtectedPath, ToolUnpinned, ToolCritical, RuleAuth, OpaqueCommand, NameAmbiguous}
}

// Approved reports whether a person has approved the action's tool for a code.
func (a Action) Approved(code Code) bool {
	return slices.ContainsFunc(a.Server.Standing.Approvals, func(approval registry.Approval) bool {
		return a.calls(approval.Tool) && (approval.Reason == "" || approval.Reason == string(code))
	})
}

// approval says how a person settles a code for good for the action's tool. A request can ask only for a server.
func approval(a Action, code Code) string {
	tool := Shown(a.Tool, maxName)
	if a.Server.Standing.TeamOnly {
		return fmt.Sprintf("ask whoever keeps the team's registry to approve the tool %q", tool)
	}
	return fmt.Sprintf("consent for good with `doorman allow %s --tool %s --reason %s`", a.Server.handle(), escape.Shell(tool), code)
}

func (r Reason) withApproval(a Action) Reason {
	return r.WithFix("A person can %s.", approval(a, r.Code))
}
