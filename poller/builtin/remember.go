package builtin

import (
	"strings"

	"github.com/doorman/doorman/discovery/listed"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/poller/hardfail"
)

// Remember keeps a result's reach, and puts its hard fail, if it has one, into the user's memory.
func (g Grader) Remember(r Request, result Result) error {
	g.keepReach(result.Grade)
	record, failed := hardfail.Of(result.Grade, g.now())
	if !failed {
		return nil
	}
	secretInURL := result.Identity.HasToken() || isURL(r.Server) && strings.ContainsAny(r.Server, "?@")
	polled := result.Identity.Kind() == identity.Remote || result.Versions != nil || result.Source == poller.SourceOSV
	record.ByHand = !polled || secretInURL || len(r.Credentials) > 0
	return hardfail.In(g.Machine).Remember(record)
}

// keepReach lets later scans say what the servers that listed their tools can reach.
func (g Grader) keepReach(grades ...poller.Grade) {
	for _, grade := range grades {
		if grade.Tools != nil && !grade.Identity.IsZero() {
			listed.Save(g.Machine, grade.Identity, listed.Tools{Capabilities: grade.Tools.Capabilities(), Partial: grade.ToolsPartial})
		}
	}
}
