package registry_test

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/manifest"
)

// edition is a registry's files.
type edition map[string]string

func (e edition) read(name string) ([]byte, error) {
	if text, ok := e[name]; ok {
		return []byte(text), nil
	}
	return nil, fs.ErrNotExist
}

func (e edition) parse(t *testing.T) *registry.Registry {
	t.Helper()
	r, err := registry.Parse(registry.Location{}, e.read)
	testenv.Must(t, err)
	return r
}

// with returns the files after the changes that were made to r.
func (e edition) with(t *testing.T, r *registry.Registry) edition {
	t.Helper()
	files, err := r.Files(registry.Stamp{})
	testenv.Must(t, err)
	next := maps.Clone(e)
	for _, f := range files {
		next[f.Name] = string(f.Data)
	}
	return next
}

func (e edition) tightenedBy(t *testing.T, later edition) edition {
	t.Helper()
	r, _ := e.parse(t).Tightened(registry.Location{}, later.read, year(2027))
	return e.with(t, r)
}

func year(n int) time.Time { return time.Date(n, 6, 1, 0, 0, 0, 0, time.UTC) }

func randomEdition(rng *rand.Rand) edition {
	pick := func(options ...string) string { return options[rng.IntN(len(options))] }
	list := func(decision string, keys int, extras ...string) string {
		var entries []string
		for _, key := range rng.Perm(3)[:rng.IntN(keys+1)] {
			server := pick(`, "package": "pkg:npm/p"`, `, "package": "pkg:npm/q"`)
			server += pick(``, `, "versions": ["1"]`, `, "versions": ["2"]`, `, "versions": ["1", "2"]`)
			expiry := pick(``, ``, `, "expires_at": "2028-01-01"`, `, "expires_at": "2029-01-01"`)
			entries = append(entries, fmt.Sprintf(`"k%d": {"decision": %q%s%s%s}`, key, decision, pick(server, server, ``), expiry, pick(extras...)))
		}
		return `{` + pick(``, ``, `"exclusive": true, `) + `"servers": {` + strings.Join(entries, ",") + `}}`
	}
	return edition{
		registry.AllowFile: list("allow", 3, ``, `, "approved_tools": ["x"]`, `, "approved_reasons": [{"tool": "x", "reason": "rule_auth"}]`),
		registry.DenyFile:  list("deny", 2, ``, ``, `, "hard_fail": "poisoned"`, `, "unpinned": false`),
	}
}

func TestTightenedIsAsStrictAsBoth(t *testing.T) {
	var subjects []identity.Subject
	for _, name := range []string{"k0", "k1", "k2", "other"} {
		for _, pkg := range []string{"p", "q"} {
			for _, version := range []string{"", "1", "2"} {
				use := identity.Use{Identity: identity.FromPackage("npm", pkg, nil), Version: version}
				subjects = append(subjects, identity.Subject{Name: name, Use: use})
			}
		}
	}
	rng := rand.New(rand.NewPCG(1, 3))
	for range 1000 {
		old, later := randomEdition(rng), randomEdition(rng)
		tight := old.tightenedBy(t, later)
		if again := tight.tightenedBy(t, later); !maps.Equal(again, tight) {
			t.Fatalf("a second pass changed\n%v\nto\n%v\nby\n%v", tight, again, later)
		}
		a, b, both := old.parse(t), later.parse(t), tight.parse(t)
		if both.Exclusive() != (a.Exclusive() || b.Exclusive()) {
			t.Fatalf("exclusive is wrong in\n%v\nfrom\n%v\nand\n%v", tight, old, later)
		}
		for _, s := range subjects {
			for _, now := range []time.Time{year(2027), year(2028), year(2029)} {
				got := both.Alone().Judge(s, now)
				for _, want := range []registry.Standing{a.Alone().Judge(s, now), b.Alone().Judge(s, now)} {
					lostDenial := want.Status == registry.Denied && got.Status != registry.Denied || want.HardFailed() && !got.HardFailed()
					gainedAllow := got.Status.Allowed() && !want.Status.Allowed()
					if lostDenial || gainedAllow || len(got.Approvals.Beyond(want.Approvals)) > 0 {
						t.Fatalf("%+v in %d is looser in\n%v\nthan in one of\n%v\n%v", s, now.Year(), tight, old, later)
					}
				}
			}
		}
	}
}

func TestTightenedKeepsWhatBothAllow(t *testing.T) {
	old := edition{registry.AllowFile: `{"servers": {"p": {"decision": "allow", "package": "pkg:npm/p", "versions": ["1", "2"]}}}`}
	later := edition{registry.AllowFile: `{"servers": {"renamed": {"decision": "allow", "package": "pkg:npm/p", "versions": ["2", "3"]}}}`}
	kept, _ := old.tightenedBy(t, later).parse(t).Allowed("p")
	if !slices.Equal(kept.Versions, []string{"2"}) {
		t.Errorf("the versions are %q, want only 2", kept.Versions)
	}
}

func TestTightenedTakesOnlyAFirstPin(t *testing.T) {
	unpinned := edition{registry.AllowFile: `{"servers": {"p": {"decision": "allow", "package": "pkg:npm/p"}}}`}
	pinning := func(tool string) (edition, string) {
		tools, err := manifest.Parse(fmt.Appendf(nil, `{"tools": [{"name": %q}]}`, tool))
		testenv.Must(t, err)
		draft := unpinned.parse(t).Draft(nil)
		allow, _ := draft.Allowed("p")
		testenv.Must(t, draft.Admit(allow, &tools, registry.Stamp{}))
		return unpinned.with(t, draft.Registry), tools.Digest()
	}
	first, want := pinning("read")
	second, _ := pinning("write")
	r := unpinned.tightenedBy(t, first).tightenedBy(t, second).tightenedBy(t, unpinned).parse(t)
	allow, _ := r.Allowed("p")
	if _, err := r.Pinned(allow); err != nil || allow.ToolsSHA256 != want {
		t.Errorf("it pins %q (%v), want %q", allow.ToolsSHA256, err, want)
	}
}
