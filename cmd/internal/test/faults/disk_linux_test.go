package faults

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/registry"
)

const hardFails = ".doorman/hard-fails"

// refused demands exit code 3 and one line that names the file and the cause.
func refused(t *testing.T, r result, cause string) {
	t.Helper()
	namesFile := strings.Contains(r.stderr, ".doorman/registry") || strings.Contains(r.stderr, hardFails)
	if r.code != 3 || strings.Count(r.stderr, "\n") != 1 || strings.Contains(r.stderr, ".tmp") ||
		!strings.Contains(r.stderr, "cannot write ") || !namesFile || !strings.Contains(r.stderr, cause) {
		t.Errorf("want a refusal for %q, got %v", cause, r)
	}
}

// refusedWrites lets the disk fill up at each step of a write.
func (d doorman) refusedWrites(t *testing.T) {
	h := d.home(t, nil)
	args := h.randomWrite(rand.New(rand.NewPCG(1, 2)), "poll")
	before := h.read(userRegistry)
	points := h.points("fsync,renameat", args...)
	after := decisions(h.read(userRegistry))
	for _, p := range points {
		h.restore(userRegistry, before)
		r := h.at(p, diskFull).run(args...)
		changed, staged := progress(before, h.read(userRegistry))
		if r.code != 0 {
			refused(t, r, "no space left")
			// A hard fail that cannot be remembered must still be revoked.
			registryRefused := !strings.Contains(r.stderr, hardFails)
			if staged || p.call == "fsync" && changed != nil && registryRefused {
				t.Errorf("refused at %v, it left %q", p, h.read(userRegistry).names())
			}
			h.must(args...)
		}
		if got := decisions(h.read(userRegistry)); !maps.Equal(got, after) {
			t.Errorf("refused at %v, the registry ends as\n%v", p, got)
		}
	}
}

// fullAndReadOnly uses real file systems, in a mount namespace that ends with each run.
func (d doorman) fullAndReadOnly(t *testing.T) {
	if exec.Command(testenv.Program(t, "unshare"), "-rm", "mount", "-t", "tmpfs", "none", t.TempDir()).Run() != nil {
		testenv.Missing(t, "permission to mount in a namespace")
	}
	for cause, spoil := range map[string]string{
		"no space left": `! cat /dev/zero >.doorman/filler 2>/dev/null`,
		"read-only":     `mount -o remount,ro,bind .doorman`,
	} {
		script := `set -e; cp -a .doorman saved; mount -t tmpfs -o size=256k none .doorman; cp -a saved/. .doorman; ` + spoil +
			`; set +e; "$@"; code=$?; diff -r saved/registry .doorman/registry >&2; rm -r saved; exit $code`
		for _, command := range []string{"poll", "allow", "deny", "lift"} {
			h := d.home(t, nil)
			args := h.randomWrite(rand.New(rand.NewPCG(1, 2)), command)
			spoilt := h.under("unshare", "-rm", "sh", "-c", script, "sh")
			refused(t, spoilt.run(args...), cause)
			for server, want := range map[string]int{"maps": 0, "mail": 2} {
				if r := spoilt.given(callOf(server, "get_old", "{}")).run("gate"); r.code != want {
					t.Errorf("%s: the gate on %s, unable to log, gave %v", cause, server, r)
				}
			}
		}
	}
}

func (d doorman) twentyWriters(t *testing.T) {
	h := d.home(t, files{userConfig: configOf("wiki", "mail"), grades: gradesOf(passing("wiki", "get_old"), failing("mail"))})
	h.must("init", "--user")
	h.must(h.poll("--write")...)
	var writers, gates sync.WaitGroup
	done := make(chan struct{})
	for server, want := range map[string]int{"wiki": 0, "mail": 2} {
		gates.Go(func() {
			for {
				if r := h.given(callOf(server, "get_old", "{}")).run("gate"); r.code != want || r.stdout != "" || want == 2 && !strings.Contains(r.stderr, "poisoned") {
					t.Errorf("among the writers, the gate on %s gave %v", server, r)
				}
				select {
				case <-done:
					return
				default:
				}
			}
		})
	}
	for i := range 20 {
		name := fmt.Sprint("s", i)
		h.write(files{name: gradesOf(passing(name, "get_old"), failing(name+"-bad"))})
		writers.Go(func() {
			for _, args := range [][]string{{"allow", url(name + "-good")}, {"poll", "--write", "--grades", name}, {"deny", url(name + "-shunned")}} {
				if r := h.run(args...); r.code != 0 {
					t.Errorf("%s: %v", args, r)
				}
			}
		})
	}
	writers.Wait()
	close(done)
	gates.Wait()
	r, err := registry.Load(registry.User(h.Machine))
	if err != nil {
		t.Fatal(err)
	}
	got := []int{len(slices.Collect(r.Allows())), len(slices.Collect(r.Denials())), len(r.Ledger()), len(h.read(userRegistry + registry.ManifestsDir))}
	if want := []int{41, 41, 82, 21}; !slices.Equal(got, want) {
		t.Errorf("allows, denials, ledger lines and pins are %v, want %v", got, want)
	}
}
