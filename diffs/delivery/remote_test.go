package delivery_test

import (
	"strings"
	"testing"
	"time"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/diffs/delivery"
	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/diffs/github/githubtest"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
)

// No plan should get this far, so the test makes one for a registry that is out of date.
func TestAProposalThatWouldFailCheckIsNotPushed(t *testing.T) {
	testenv.Program(t, "git")
	server, err := githubtest.Start(t.TempDir())
	testenv.Must(t, err)
	t.Cleanup(server.Close)
	m := testenv.Machine(t)
	remote, err := git.NewRemote(m, server.Dir)
	testenv.Must(t, err)
	at := registry.OfProject(m, m.Abs("app"))

	testenv.Must(t, server.Commit("main", "registry/allowlist.json", `{"version": 1, "servers": {}}`))
	testenv.Must(t, server.Commit("main", "registry/denylist.json", `{"version": 1, "servers": {}}`))
	before, err := remote.Clone(t.Context(), "", at, "registry")
	testenv.Must(t, err)
	stale, err := before.Registry(before.Commit)
	testenv.Must(t, err)
	testenv.Must(t, server.Commit("main", "registry/denylist.json", `{"version": 1, "servers": {"wiki": {"decision": "deny", "url": "https://wiki.example/mcp"}}}`))
	now, err := remote.Clone(t.Context(), "", at, "registry")
	testenv.Must(t, err)

	id, err := identity.FromURL("https://wiki.example/mcp")
	testenv.Must(t, err)
	plan := diffs.Propose(diffs.Input{Registry: stale.Draft(nil), MinGrade: registry.C, Grades: []poller.Grade{{Identity: id, Band: registry.A, Source: poller.SourceFile}}})
	s := &delivery.Snapshot{Base: delivery.Base{Commit: now.Commit, Draft: stale.Draft(nil)}}
	half := &delivery.Half{Branch: delivery.Branch{Name: delivery.ApproveBranch}, Changes: plan.Approvals}
	_, err = delivery.Remote{Clone: now, By: registry.Stamp{Now: time.Now()}}.Deliver(t.Context(), s, half)
	if err == nil || !strings.Contains(err.Error(), "would fail `doorman check`") || server.Tip(delivery.ApproveBranch) != "" {
		t.Errorf("error %v, branch at %q; want a refusal and no branch", err, server.Tip(delivery.ApproveBranch))
	}
}
