package registry_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/registry"
)

func failed(key, server string, versions ...string) registry.Entry {
	e := byHand(key, server, versions...)
	e.Basis, e.Grade, e.HardFail, e.Unpinned = registry.BasisGraded, registry.F, "poisoned", len(versions) > 0
	return e
}

func TestTheAdmitRule(t *testing.T) {
	r := registry.Empty(registry.Location{}).Draft(nil)
	r.Deny(failed("wiki", "https://wiki.example/mcp"), today)
	r.Deny(failed("hook", "https://hooks.example/q7Rw2LmZ9tKc4VbN8dHs"), today)
	r.Deny(failed("evil", "pkg:npm/evil"), today)
	r.Deny(failed("mail", "pkg:npm/mail", "1.0.16"), today)
	r.Deny(byHand("banned", ""), today)
	for _, c := range []struct {
		entry    registry.Entry
		admitted bool
	}{
		{byHand("other", "HTTPS://wiki.example/mcp/"), false},
		{byHand("wiki", ""), false},
		{byHand("any", "https://hooks.example/*"), false},
		{byHand("x", "pkg:npm/evil?repository_url=mirror.example"), false},
		{byHand("x", "pkg:npm/fine?with=pkg%3Anpm%2Fevil"), false},
		{byHand("x", "pkg:npm/mail"), false},
		{byHand("x", "pkg:npm/mail", "1.0.15", "1.0.16"), false},
		{byHand("banned", "https://fine.example"), false},
		{failed("x", "https://fine.example"), false},
		{registry.Entry{Key: "x", Identity: id("https://fine.example"), Basis: registry.BasisGraded}, false},
		{byHand("a__b", ""), false},
		{byHand("servers", ""), false},
		{byHand("x", "pkg:npm/mail", "1.0.15"), true},
		{byHand("x", "https://wiki.example/other"), true},
	} {
		if err := r.Clone().Admit(c.entry, nil, today); (err == nil) != c.admitted {
			t.Errorf("%s as %q: %v", c.entry.Identity, c.entry.Key, err)
		}
	}
}

func TestDeletingADenialDoesNotForgetItsHardFail(t *testing.T) {
	at, wiki := saved(t, nil), failed("wiki", "https://wiki.example/mcp")
	if err := registry.Update(at, nil, today, func(r *registry.Draft) error { r.Deny(wiki, today); return nil }); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{registry.AllowFile, registry.DenyFile} {
		if err := os.Remove(filepath.Join(at.Dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	if admit(at, byHand("docs", "https://wiki.example/mcp")) == nil || admit(at, byHand("wiki", "")) == nil {
		t.Fatal("it was admitted")
	}
	err := registry.Update(at, nil, today, func(r *registry.Draft) error {
		r.Lift(wiki, registry.Evidence{Grade: registry.A, Source: "builtin"}, "", today)
		return nil
	})
	if err != nil || admit(at, byHand("wiki", "https://wiki.example/mcp")) != nil {
		t.Errorf("it was not admitted after a lift: %v", err)
	}
}

func TestALaterDenialNeverWeakensAHardFail(t *testing.T) {
	r := registry.Empty(registry.Location{}).Draft(nil)
	r.Deny(failed("wiki", "https://wiki.example/mcp"), today)
	brief := byHand("wiki", "https://wiki.example/mcp")
	brief.ExpiresAt = today.Now.Add(time.Hour)
	r.Deny(brief, today)
	if got, _ := r.Denied("wiki"); got.HardFail == "" || !got.ExpiresAt.IsZero() {
		t.Errorf("got %+v", got)
	}
}

func TestJudge(t *testing.T) {
	m := testenv.Machine(t)
	testenv.WriteFile(t, m.State("registry", registry.AllowFile), `{"servers": {
		"wiki": {"decision": "allow", "url": "https://wiki.example/mcp", "grade": "A"},
		"named": {"decision": "allow"},
		"files": {"decision": "allow", "package": "pkg:npm/files", "versions": ["1.0.0"]},
		"old": {"decision": "allow", "expires_at": "2029-01-01"},
		"sick": {"decision": "allow", "url": "https://sick.example", "grade": "A", "hard_fail": "poisoned"},
		"shout": {"decision": "Allow"},
		"garbled": {"decision": "allow", "url": "wiki"}}}`)
	testenv.WriteFile(t, m.State("registry", registry.DenyFile), `{"servers": {
		"evil": {"decision": "blocked", "package": "pkg:npm/evil"},
		"brief": {"decision": "deny", "expires_at": "2029-01-01"}}}`)
	r, err := registry.LoadLists(registry.User(m))
	if err != nil {
		t.Fatal(err)
	}
	use := func(server, version string) identity.Use { return identity.Use{Identity: id(server), Version: version} }
	for _, c := range []struct {
		subject identity.Subject
		want    registry.Status
	}{
		{identity.Subject{Name: "renamed", Use: use("https://wiki.example/mcp", "")}, registry.Graded},
		{identity.Subject{Name: "wiki", Use: use("https://other.example", "")}, registry.OtherIdentity},
		{identity.Subject{Name: "wiki"}, registry.OtherIdentity},
		{identity.Subject{Name: "named", Use: use("https://any.example", "")}, registry.Operator},
		{identity.Subject{Name: "named", Untrusted: true}, registry.UntrustedName},
		{identity.Subject{Name: "files", Use: use("pkg:npm/files", "1.0.0")}, registry.Operator},
		{identity.Subject{Name: "files", Use: use("pkg:npm/files", "")}, registry.UnapprovedVersion},
		{identity.Subject{Name: "old"}, registry.Expired},
		{identity.Subject{Name: "named", Use: use("https://sick.example", "")}, registry.Denied},
		{identity.Subject{Name: "shout"}, registry.Unknown},
		{identity.Subject{Name: "garbled"}, registry.Unknown},
		{identity.Subject{Name: "evil"}, registry.Denied},
		{identity.Subject{Name: "evil", Use: use("https://wiki.example/mcp", "")}, registry.Graded},
		{identity.Subject{Name: "wiki", Use: use("https://wiki.example/mcp", ""), Also: []identity.Use{use("pkg:npm/evil", "2")}}, registry.Denied},
		{identity.Subject{Name: "brief"}, registry.Unknown},
	} {
		if got := r.Alone().Judge(c.subject, today.Now).Status; got != c.want {
			t.Errorf("%+v is %d, want %d", c.subject, got, c.want)
		}
	}
}

func TestAnExpiredDenialTakesNoFailureWithIt(t *testing.T) {
	r := registry.Empty(registry.Location{}).Draft(nil)
	r.Deny(failed("malware", "pkg:npm/mail", "1.0.16"), today)
	paused := byHand("paused", "pkg:npm/mail")
	paused.ExpiresAt = today.Now.Add(-time.Hour)
	r.Deny(paused, today)
	if err := r.Admit(byHand("mail", "pkg:npm/mail", "1.0.15"), nil, today); err != nil {
		t.Fatal(err)
	}
	_, stillPaused := r.Denied("paused")
	if _, denied := r.Denied("malware"); !denied || stillPaused || len(r.Remembered()) != 1 {
		t.Errorf("malware denied: %t, still paused: %t, remembered: %v", denied, stillPaused, r.Remembered())
	}
}

func TestALaterFailureRevivesNoLiftedOne(t *testing.T) {
	r, first := registry.Empty(registry.Location{}).Draft(nil), failed("mail", "pkg:npm/mail", "1.0.16")
	r.Deny(first, today)
	r.Lift(first, registry.Evidence{Source: "osv"}, "", today)
	r.Deny(failed("mail", "pkg:npm/mail", "1.0.20"), today)
	if got := r.Remembered(); len(got) != 1 || got[0].Versions[0] != "1.0.20" {
		t.Errorf("remembered: %v", got)
	}
}

func TestAWaitingHardFailBindsADraft(t *testing.T) {
	hardFails := []registry.Entry{failed("mail", "pkg:npm/mail", "1.0.16"), failed("mail", "pkg:npm/mail", "1.0.17")}
	waiting := registry.NewWaiting(hardFails, identity.Identity.Slug)
	draft := registry.Empty(registry.Location{}).Draft(&registry.Binding{Waiting: []*registry.Waiting{waiting}})
	for version, refused := range map[string]bool{"1.0.16": true, "1.0.17": true, "1.0.18": false} {
		allow := byHand("mail", "pkg:npm/mail")
		allow.Versions = []string{version}
		err := draft.Clone().Admit(allow, nil, today)
		if denied, ok := errors.AsType[*registry.DeniedError](err); ok != refused || ok && !denied.Waiting {
			t.Errorf("%s: got %v", version, err)
		}
	}
}

func TestAnUpdateSeesWhatWasWrittenAfterTheLoad(t *testing.T) {
	at := registry.Location{Dir: t.TempDir()}
	saved, err := registry.LoadOrEmpty(at)
	testenv.Must(t, err)
	testenv.Must(t, registry.Update(at, nil, today, func(r *registry.Draft) error {
		r.Deny(failed("wiki", "https://wiki.example/mcp"), today)
		return nil
	}))
	err = registry.UpdateLoaded(saved, nil, today, func(r *registry.Draft) error {
		return r.Admit(byHand("docs", "https://wiki.example/mcp"), nil, today)
	})
	if _, denied := errors.AsType[*registry.DeniedError](err); !denied {
		t.Errorf("got %v", err)
	}
}

func TestAnotherRegistrysDenialBindsADraft(t *testing.T) {
	team := registry.Empty(registry.Location{Dir: "team"})
	team.Deny(failed("wiki", "https://wiki.example/mcp"), today)
	draft := registry.Empty(registry.Location{}).Draft(&registry.Binding{Registries: []*registry.Registry{team}})
	err := draft.Clone().Admit(byHand("docs", "https://wiki.example/mcp"), nil, today)
	if denied, ok := errors.AsType[*registry.DeniedError](err); !ok || denied.Dir != "team" {
		t.Errorf("got %v", err)
	}
}
