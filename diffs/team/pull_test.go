package team_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/doorman/doorman/diffs/team"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/manifest"
)

// publish commits edition n of a registry. Its allows, denial and pinned tools all carry n, so a mixture shows.
func publish(t *testing.T, repo string, n, allows int) {
	t.Helper()
	at := registry.Location{Dir: filepath.Join(repo, "registry")}
	testenv.Must(t, os.RemoveAll(at.Dir))
	tools, err := manifest.Parse(fmt.Appendf(nil, `{"tools": [{"name": "read_%d"}]}`, n))
	testenv.Must(t, err)
	testenv.Must(t, registry.Update(at, nil, registry.Stamp{}, func(r *registry.Draft) error {
		r.Deny(registry.Entry{Key: "bad", Why: fmt.Sprint(n), Basis: registry.BasisOperator}, registry.Stamp{})
		for i := range allows {
			id := identity.FromPackage("npm", fmt.Sprint("notes", i), nil)
			testenv.Must(t, r.Admit(registry.Entry{Key: fmt.Sprint("notes", i), Identity: id, Why: fmt.Sprint(n), Basis: registry.BasisOperator}, &tools, registry.Stamp{}))
		}
		return nil
	}))
	for _, args := range []string{"init -q -b main", "add .", "-c user.name=t -c user.email=t@example.com commit -qm next"} {
		cmd := exec.CommandContext(t.Context(), testenv.Program(t, "git"), strings.Fields(args)...)
		cmd.Dir, cmd.Env = repo, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", args, err, out)
		}
	}
}

// edition reads the team's copy as the gate does.
func edition(m host.Machine) (string, error) {
	registries := standing.Session{Machine: m}.MachineRegistries()
	if registries.Err != nil || len(registries.Layers) != 1 {
		return "", errors.Join(registries.Err, errors.New("no registry"))
	}
	denial, _ := registries.Layers[0].Denied("bad")
	for allow := range registries.Layers[0].Allows() {
		if _, err := registries.Layers[0].Pinned(allow); err != nil || allow.Why != denial.Why {
			return "", errors.Join(err, fmt.Errorf("allows of %s with denials of %s", allow.Why, denial.Why))
		}
	}
	return denial.Why, nil
}

func expect(t *testing.T, m host.Machine, want ...string) string {
	t.Helper()
	got, err := edition(m)
	if err != nil || !slices.Contains(want, got) {
		t.Fatalf("edition %q is in force, error %v; want one of %q", got, err, want)
	}
	return got
}

func TestPullOverHTTPKeepsNoCredential(t *testing.T) {
	const password = "open-" + "sesame"
	m, root := testenv.Machine(t), t.TempDir()
	publish(t, filepath.Join(root, "team"), 1, 1)
	backend := &cgi.Handler{Path: testenv.Program(t, "git"), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given != password {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	address, then := strings.Replace(server.URL, "//", "//ann:"+password+"@", 1)+"/team", time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC)

	result, err := team.Pull(t.Context(), m, address, then)
	testenv.Must(t, err)
	if result.Address != server.URL+"/team" || len(result.Notes) != 1 {
		t.Errorf("got %+v", result)
	}
	testenv.Must(t, filepath.WalkDir(m.Home, func(path string, _ fs.DirEntry, err error) error {
		if text, _ := os.ReadFile(path); strings.Contains(string(text), password) {
			t.Errorf("%s holds the password", path)
		}
		return err
	}))

	then = then.Add(time.Hour)
	if result, err = team.Pull(t.Context(), m, address, then); err != nil || result.Changed {
		t.Errorf("a second pull gave %+v, %v", result, err)
	}
	server.Close()
	_, err = team.Pull(t.Context(), m, address, then.Add(time.Hour))
	if _, dead := errors.AsType[team.FetchError](err); !dead || strings.Contains(err.Error(), password) {
		t.Errorf("a dead remote gave %v", err)
	}
	if last, _ := team.Last(m); !last.PulledAt.Equal(then) {
		t.Errorf("the last pull is dated %v, want %v", last.PulledAt, then)
	}
	expect(t, m, "1")
}

func TestReadersSeeOneWholeCopy(t *testing.T) {
	m, repos := testenv.Machine(t), []string{t.TempDir(), t.TempDir()}
	publish(t, repos[0], 0, 3)
	publish(t, repos[1], 1, 3)
	_, err := team.Pull(t.Context(), m, repos[0], time.Now())
	testenv.Must(t, err)
	done := make(chan struct{})
	var reader sync.WaitGroup
	reader.Go(func() {
		for {
			select {
			case <-done:
				return
			default:
				if _, err := edition(m); err != nil {
					t.Error(err)
					return
				}
			}
		}
	})
	for i := range 10 {
		if _, err := team.Pull(t.Context(), m, repos[i%2], time.Now()); err != nil {
			t.Error(err)
		}
	}
	close(done)
	reader.Wait()
}

func TestKilledPullLeavesTheOldCopy(t *testing.T) {
	m, repo, binary := testenv.Machine(t), t.TempDir(), testenv.Binary(t)
	publish(t, repo, 1, 1)
	_, err := team.Pull(t.Context(), m, repo, time.Now())
	testenv.Must(t, err)
	publish(t, repo, 2, 40)
	copies := func() []string {
		found, _ := filepath.Glob(filepath.Join(registry.TeamDir(m), "copy-*"))
		return found
	}

	cmd := exec.CommandContext(t.Context(), binary, "pull")
	cmd.Dir, cmd.Env = m.Home, []string{"HOME=" + m.Home, "USERPROFILE=" + m.Home, "PATH=" + os.Getenv("PATH")}
	testenv.Must(t, cmd.Start())
	for start := time.Now(); len(copies()) < 2; {
		if time.Since(start) > time.Minute {
			t.Fatal("the pull began no copy")
		}
	}
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	t.Log("after the kill, edition", expect(t, m, "1", "2"))

	for _, dir := range copies() {
		testenv.Must(t, os.Chtimes(dir, time.Time{}, time.Now().Add(-time.Hour)))
	}
	replaced := registry.Team(m).Dir
	_, err = team.Pull(t.Context(), m, "", time.Now())
	testenv.Must(t, err)
	expect(t, m, "2")
	if left := copies(); len(left) != 2 || !slices.Contains(left, replaced) {
		t.Errorf("copies %q are left, want the one in force and the one that it replaced", left)
	}
}

func TestPullRepairsADamagedCopy(t *testing.T) {
	m, repo := testenv.Machine(t), t.TempDir()
	publish(t, repo, 1, 1)
	_, err := team.Pull(t.Context(), m, repo, time.Now())
	testenv.Must(t, err)
	testenv.WriteFile(t, filepath.Join(registry.Team(m).Dir, registry.DenyFile), "{")
	_, err = team.Pull(t.Context(), m, "", time.Now())
	testenv.Must(t, err)
	expect(t, m, "1")
}
