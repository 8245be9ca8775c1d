package faults

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/doorman/doorman/cmd/internal/enforce"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/registry"
)

// writeCalls change the disk. Killing before each one reaches every state that a write goes through.
const writeCalls = "write,fsync,renameat,unlinkat"

var (
	servers = []string{"wiki", "notes", "maps", "mail", "docs"}
	pinned  = []string{"get_old", "get_new"}
	instant = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)
)

// randomWrite fills a registry, and returns a command that changes it. In each,
// wiki is to be approved, notes revoked, maps pinned anew and mail lifted.
func (h home) randomWrite(random *rand.Rand, command string) []string {
	was := []string{passing("notes", "get_old"), passing("maps", "get_old"), failing("mail")}
	now := []string{passing("wiki", "get_new"), failing("notes"), passing("maps", "get_new"), passing("mail", "get_new")}
	for _, rows := range []*[]string{&was, &now} {
		if choices := []string{failing("docs"), passing("docs", "get_old"), passing("docs", "get_new")}; random.IntN(4) > 0 {
			*rows = append(*rows, choices[random.IntN(len(choices))])
		}
	}
	h.write(files{userConfig: configOf(servers...), grades: gradesOf(was...)})
	h.must("init", "--user")
	h.must(h.poll("--write")...)
	if random.IntN(2) == 0 {
		h.must("allow", "wiki", "--expires", "2999-01-01")
	}
	h.write(files{grades: gradesOf(now...)})
	return map[string][]string{
		"poll":  h.poll("--write"),
		"allow": {"allow", "wiki"},
		"deny":  {"deny", []string{"notes", "maps"}[random.IntN(2)]},
		"lift":  {"lift", "mail", "--grades", h.path(grades)},
	}[command]
}

// passes returns the calls that the gate lets through unasked.
func (h home) passes() []string {
	var passed []string
	for _, server := range servers {
		for _, tool := range pinned {
			var said bytes.Buffer
			enforce.AnswerHook(standing.Session{Machine: h.Machine, Now: time.Now}, nil, strings.NewReader(callOf(server, tool, "{}"))).Deliver(&said, &said)
			if said.Len() == 0 {
				passed = append(passed, server+" "+tool)
			}
		}
	}
	return passed
}

// decisions are a registry's files without their times. The ledger is the set of
// its lines, since a write that is cut off and run again records a change twice.
func decisions(content files) files {
	plain := files{}
	for name, text := range content {
		plain[name] = instant.ReplaceAllString(text, "")
	}
	plain[ledger] = strings.Join(registry.Union(strings.Split(plain[ledger], "\n")), "\n")
	return plain
}

// progress names what a write has changed so far, and says whether staged files lie about.
func progress(before, now files) (changed []string, staged bool) {
	for _, name := range registry.Union(before.names(), now.names()...) {
		switch {
		case strings.HasSuffix(name, ".tmp"):
			staged = true
		case before[name] != now[name]:
			changed = append(changed, path.Base(name))
		}
	}
	return changed, staged
}

func (d doorman) killedWrites(t *testing.T) {
	commands := []string{"poll", "poll", "poll", "poll", "deny", "deny", "allow", "lift"}
	for seed, command := range commands {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			d.killWrites(t, rand.New(rand.NewPCG(9, uint64(seed))), command, 1+500/len(commands))
		})
	}
}

// killWrites kills a command at every step, on one random registry after another,
// until enough kills have left a state that is neither the one before nor the one after.
func (d doorman) killWrites(t *testing.T, random *rand.Rand, command string, enough int) {
	spread, kills := map[int]int{}, 0
	for round := 0; kills < enough && !t.Failed(); round++ {
		if round == enough {
			t.Fatalf("only %d kills landed inside a write", kills)
		}
		h := d.home(t, nil)
		args := h.randomWrite(random, command)
		before, passedBefore := h.read(userRegistry), h.passes()
		points := h.points(writeCalls, args...)
		after, passedAfter := h.read(userRegistry), h.passes()
		if command == "poll" && slices.Equal(passedBefore, passedAfter) {
			t.Fatalf("the poll changed nothing for the gate, which passes %q", passedAfter)
		}
		judged := map[string]bool{}
		for _, p := range points {
			h.restore(userRegistry, before)
			if h.at(p, kill).run(args...).code != -1 {
				continue
			}
			now := h.read(userRegistry)
			if maps.Equal(now, before) || maps.Equal(decisions(now), decisions(after)) {
				continue
			}
			changed, staged := progress(before, now)
			kills++
			spread[len(changed)]++
			if _, err := registry.Load(registry.User(h.Machine)); err != nil {
				t.Fatalf("%s killed at %v: %v", args, p, err)
			}
			if state := fmt.Sprint(changed, staged); !judged[state] {
				judged[state] = true
				for _, call := range h.passes() {
					if !slices.Contains(passedBefore, call) && !slices.Contains(passedAfter, call) {
						t.Errorf("%s killed at %v after %s: the gate passes %s", args, p, changed, call)
					}
				}
				h.must(args...)
				if got, want := decisions(h.read(userRegistry)), decisions(after); !maps.Equal(got, want) {
					t.Errorf("%s killed at %v after %s, then run again, left\n%v\nwant\n%v", args, p, changed, got, want)
				}
			}
		}
	}
	t.Logf("%d kills, by the number of files already replaced: %v", kills, spread)
}

// A project's registry is in force only once it has an allowlist, which is written last.
func (d doorman) killedFirstWrite(t *testing.T) {
	h := d.home(t, files{userConfig: configOf("wiki"), "app/.git/HEAD": ""})
	h.Cwd = h.path("app")
	h.must("allow", "wiki")
	deny := []string{"deny", "wiki", "--scope", "project"}
	for _, p := range h.points(writeCalls, deny...) {
		_ = os.RemoveAll(h.path("app/registry"))
		h.at(p, kill).run(deny...)
		if h.must(deny...); h.passes() != nil || len(h.read("app/registry")) != 3 {
			t.Errorf("killed at %v and run again, the gate passes %q beside %q", p, h.passes(), h.read("app/registry").names())
		}
	}
}

// The server goes back to its old tools before the next run, so that no grade differs from the allowlist.
func (d doorman) killedPinChange(t *testing.T) {
	old := files{userConfig: configOf("wiki"), grades: gradesOf(passing("wiki", "get_old"))}
	h := d.home(t, old)
	h.must("init", "--user")
	h.must(h.poll("--write")...)
	before, changed := h.read(userRegistry), files{grades: gradesOf(passing("wiki", "get_new"))}
	h.write(changed)
	for _, p := range h.points("renameat", h.poll("--write")...) {
		h.restore(userRegistry, before)
		h.write(changed)
		h.at(p, kill).run(h.poll("--write")...)
		h.write(old)
		if h.must(h.poll("--write")...); !slices.Equal(h.passes(), []string{"wiki get_old"}) {
			t.Errorf("killed at %v and run again, the gate passes %q", p, h.passes())
		}
		if _, staged := progress(before, h.read(userRegistry)); staged {
			t.Errorf("killed at %v and run again, it left %q", p, h.read(userRegistry).names())
		}
	}
}
