package pullrequest_test

import (
	"slices"
	"testing"

	"github.com/doorman/doorman/diffs/delivery"
	"github.com/doorman/doorman/diffs/github/githubtest"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/registry"
)

func TestAHardFailOutlivesItsCommitUntilItIsLifted(t *testing.T) {
	tm := newTeam(t)
	discard := func(number int, pullRef string) {
		tm.Reject(number)
		for _, ref := range []string{"refs/heads/" + delivery.RevokeBranch, pullRef} {
			_, err := githubtest.Git(tm.Dir, "update-ref", "-d", ref)
			testenv.Must(t, err)
		}
	}
	tm.grade("wiki", registry.F, "poisoned --> @someone")
	tm.night()
	discard(1, "refs/pull/1/head")
	tm.grade("wiki", registry.A, "")
	tm.night()
	if pulls := tm.Pulls(); len(pulls) != 2 || !slices.Equal(tm.keys(delivery.RevokeBranch, registry.DenyFile), []string{"wiki"}) {
		t.Fatalf("the revocation did not come back alone: %v", pulls)
	}

	discard(2, "refs/pull/2/head")
	lift := `{"ts":"2030-01-01T00:00:00.000Z","event":"lifted","server":"wiki","identity":"https://wiki.example/mcp","graded_by":"scorecard"}`
	testenv.Must(t, tm.Commit("main", "registry/"+registry.LedgerFile, lift))
	tm.night()
	if pulls := tm.Pulls(); len(pulls) != 3 || pulls[2].Branch != delivery.ApproveBranch {
		t.Errorf("the lifted server was not proposed: %v", pulls)
	}
}
