package standing_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/registry"
)

func TestWhoseAllowsCount(t *testing.T) {
	m := testenv.Machine(t)
	project := filepath.Join(m.Home, "app")
	write := func(dir, name, more string) {
		testenv.WriteFile(t, filepath.Join(dir, registry.AllowFile), `{`+more+`"servers": {"`+name+`": {"decision": "allow"}, "bad": {"decision": "allow"}}}`)
	}
	expect := func(m host.Machine, trusted bool, want string) {
		t.Helper()
		session := standing.Session{Machine: m}.In(project)
		if trusted {
			testenv.Must(t, config.Trust(m, project))
		}
		registries := session.Registries()
		got := ""
		for _, name := range []string{"user", "team", "project", "named", "bad"} {
			if registries.Judge(identity.Subject{Name: name}, time.Now()).Status.Allowed() {
				got += name + " "
			}
		}
		if registries.Err != nil || got != want {
			t.Errorf("allowed %q, want %q: %v", got, want, registries.Err)
		}
	}
	write(registry.User(m).Dir, "user", "")
	write(registry.Team(m).Dir, "team", "")
	write(filepath.Join(project, "registry"), "project", `"exclusive": true,`)
	write(filepath.Join(m.Home, "named"), "named", "")
	testenv.WriteFile(t, filepath.Join(project, "registry", registry.DenyFile), `{"servers": {"bad": {"decision": "deny"}}}`)
	expect(m, false, "user team ")
	expect(m, true, "project ")
	write(registry.Team(m).Dir, "team", `"exclusive": true,`)
	expect(m, true, "team ")
	m.Env[registry.DirVariable] = filepath.Join(m.Home, "named")
	expect(m, true, "named ")
}
