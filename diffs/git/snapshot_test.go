package git_test

import (
	"strings"
	"testing"
	"time"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
)

// No plan should get this far, so the test makes one for a registry that is out of date.
func TestAProposalThatWouldFailCheckIsNotPushed(t *testing.T) {
	server, m := forge(t)
	testenv.Must(t, server.Commit("main", "registry/denylist.json", `{"version": 1, "servers": {}}`))
	before, err := clone(t, m, server.Dir)
	testenv.Must(t, err)
	stale, err := before.Registry(before.Commit)
	testenv.Must(t, err)
	testenv.Must(t, server.Commit("main", "registry/denylist.json", `{"version": 1, "servers": {"wiki": {"decision": "deny", "url": "https://wiki.example/mcp"}}}`))
	now, err := clone(t, m, server.Dir)
	testenv.Must(t, err)

	id, err := identity.FromURL("https://wiki.example/mcp")
	testenv.Must(t, err)
	plan := diffs.Propose(diffs.Input{Registry: stale.Draft(nil), MinGrade: registry.C, Grades: []poller.Grade{{Identity: id, Band: registry.A, Source: poller.SourceFile}}})
	s := &git.Snapshot{Clone: now, Base: git.Base{Commit: now.Commit, Draft: stale.Draft(nil)}}
	half := &git.Half{Branch: git.Branch{Name: git.ApproveBranch}, Changes: plan.Approvals}
	_, err = git.Branches{}.Deliver(t.Context(), s, half, registry.Stamp{Now: time.Now()})
	if err == nil || !strings.Contains(err.Error(), "would fail `doorman check`") || server.Tip(git.ApproveBranch) != "" {
		t.Errorf("error %v, branch at %q; want a refusal and no branch", err, server.Tip(git.ApproveBranch))
	}
}
