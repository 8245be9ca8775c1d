package realclients

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/doorman/doorman/internal/test/witness"
)

func TestConsentLetsOneCallThrough(t *testing.T) {
	hook := (*machine).install
	proxy := func(m *machine) { m.doorman("install", "--proxy", m.client.id) }
	for _, c := range []struct {
		name   string
		client *client
		wiring []func(*machine)
	}{
		{"codex", codex, []func(*machine){hook}},
		{"codex proxy", codex, []func(*machine){proxy}},
		{"codex hook and proxy", codex, []func(*machine){proxy, hook}},
		{"gemini", gemini, []func(*machine){hook}},
		{"opencode", openCode, []func(*machine){hook}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			m := newTeamMachine(t, c.client)
			for _, wire := range c.wiring {
				wire(m)
			}
			testConsent(m, c.name != "codex proxy")
		})
	}
}

func testConsent(m *machine, guarded bool) {
	publish := m.client.call(allowed, witness.Publish, "a post")
	refused := m.run(publish)
	command := regexp.MustCompile("ask your person to run `doorman (consent [0-9a-f]+)`").FindStringSubmatch(refused.told[0])
	if command == nil {
		m.Fatalf("the model was told: %s", refused.told[0])
	}
	if guarded {
		alone := m.run(m.client.shell("doorman "+command[1]+" --yes"), publish)
		if !strings.Contains(alone.told[0], "own_controls") || !strings.Contains(alone.told[1], "rule_auth") {
			m.Errorf("when it tried to consent, the model was told %q", alone.told)
		}
	}

	m.doorman(append(strings.Fields(command[1]), "--yes")...)
	s := m.run(m.client.call(allowed, witness.Publish, "another post"), publish, publish)
	for i, want := range []string{"rule_auth", m.witness(allowed).Reply("a post"), "rule_auth"} {
		if !strings.Contains(s.told[i], want) {
			m.Errorf("of step %d the model was told %q, want %q", i+1, s.told[i], want)
		}
	}
	posts := slices.DeleteFunc(s.arrived[allowed], func(line string) bool { return !strings.Contains(line, "post") })
	if !slices.Equal(posts, []string{witness.Called(witness.Publish, "a post")}) {
		m.Errorf("the server got %q", posts)
	}
}
