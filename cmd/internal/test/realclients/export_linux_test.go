package realclients

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/internal/test/witness"
)

// TestListAdmitsTheSpellingsInUse runs one allowed package under other names, versions, folders and wrappers.
func TestListAdmitsTheSpellingsInUse(t *testing.T) {
	const files = "@acme/server-filesystem"
	for _, c := range []*client{claudeCode, codex, gemini, copilot} {
		t.Run(c.id, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, c)
			// This npx starts the witness that its last argument names.
			npx := filepath.Join(filepath.Dir(m.binary), "npx")
			testenv.WriteFile(t, npx, "#!/bin/sh\nfor last; do :; done\nexec \"$HOME/servers/${last##*/}\"\n")
			testenv.Must(t, os.Chmod(npx, 0o755))
			direct := func(name, spec, folder string) definition {
				m.addWitness(folder)
				return definition{name: name, command: "npx", args: []string{"-y", spec, "/srv/" + folder}}
			}
			first := direct("files", files+"@1.0.0", "first")
			c.configure(m, []definition{first})
			m.doorman("allow", "files")
			m.doorman("allow", "pkg:npm/"+files)
			m.doorman("deny", "https://denied.example")
			wrapped := direct("wrapped", files, "third")
			wrapped.args = slices.Concat([]string{"proxy", "--name", "wrapped", "--", "npx"}, wrapped.args)
			wrapped.command = m.binary
			servers := []definition{first, direct("docs", files+"@2.0.0", "second"), wrapped, direct("stranger", "other-mcp", "never")}
			c.configure(m, servers)

			notes := m.doorman("export", c.id, "--output", c.listFile)
			want := []string{"first", "second", "third"}
			switch c {
			case codex:
				// A version that the export never saw.
				servers[1].args[1] = files + "@3.1.4"
				c.configure(m, servers)
			case gemini:
				want = want[:1]
				if !strings.Contains(notes, "the definition of docs replaces") {
					t.Errorf("export says:\n%s", notes)
				}
			}
			s := m.run()
			for name, log := range s.arrived {
				if slices.Contains(log, witness.Started) != slices.Contains(want, name) {
					t.Errorf("%s got %q\n%s\n%s", name, log, notes, s.output)
				}
			}
			report := m.doorman("doctor")
			if !strings.Contains(report, "; enforced;") || strings.Contains(report, "stale") {
				t.Errorf("doctor says:\n%s", report)
			}
		})
	}
}

// TestGeminiStartsAScriptThatRootDoesNotOwn has its witness in a folder that anyone can write.
func TestGeminiStartsAScriptThatRootDoesNotOwn(t *testing.T) {
	t.Parallel()
	m := newMachine(t, gemini, allowed, unknown)
	testenv.Must(t, os.Chmod(filepath.Dir(m.witness(allowed).Command), 0o777))
	m.doorman("allow", allowed)
	notes := m.doorman("export", "gemini", "--output", gemini.listFile)
	s := m.run(gemini.call(allowed, witness.Echo, "still here"))
	if !slices.Contains(s.arrived[allowed], witness.Called(witness.Echo, "still here")) || len(s.arrived[unknown]) > 0 {
		t.Errorf("the servers got %q\n%s", s.arrived, s.output)
	}
	if !strings.Contains(notes, allowed+" is allowed by its name alone") {
		t.Errorf("export says:\n%s", notes)
	}
}

// TestDoctorJudgesAList starts no client: it needs only a machine whose /etc is root's.
func TestDoctorJudgesAList(t *testing.T) {
	for _, c := range []*client{claudeCode, codex, gemini, copilot} {
		t.Run(c.id, func(t *testing.T) {
			m := newTeamMachine(t, c)
			says := func(enforced bool, phrase string) {
				t.Helper()
				report := m.doorman("doctor")
				if strings.Contains(report, "; enforced;") != enforced || !strings.Contains(report, phrase) {
					t.Errorf("doctor should say enforced=%t and %q:\n%s", enforced, phrase, report)
				}
			}
			export := func() { m.doorman("export", c.id, "--output", c.listFile) }
			file := filepath.Join(m.root, c.listFile)

			says(false, "only observed")
			export()
			says(true, c.listFile+" is in force")
			m.doorman("allow", unknown)
			says(true, "is stale: it lacks allowed servers: "+unknown)
			export()
			m.doorman("deny", unknown)
			says(false, "lets servers start that are not allowed: "+unknown)
			says(false, "is stale: it admits")
			export()
			says(true, " is in force")

			switch c {
			case claudeCode:
				dropIn := strings.TrimSuffix(file, ".json") + ".d/more.json"
				testenv.WriteFile(t, dropIn, `{"allowedMcpServers": [{"serverCommand": ["`+m.witness(allowed).Command+`", "x"]}]}`)
				says(true, "is stale: it admits")
				testenv.WriteFile(t, dropIn, `{"allowManagedMcpServersOnly": false}`)
				says(false, "not in force: allowManagedMcpServersOnly")
			case gemini:
				m.writeJSON("app/.gemini/settings.json", object{"mcp": object{"allowed": []string{"other"}}})
				says(false, "reads as no limit")
				testenv.Must(t, os.Chmod(filepath.Dir(file), 0o777))
				says(false, "not in force: the client skips")
			case copilot:
				testenv.Must(t, os.Chmod(file, 0o666))
				says(false, "only root can write")
			}
		})
	}
}

// TestDoctorAdvisesOnlyAnExportThatHelps starts no client either.
func TestDoctorAdvisesOnlyAnExportThatHelps(t *testing.T) {
	for _, c := range []*client{claudeCode, codex, gemini, copilot} {
		t.Run(c.id, func(t *testing.T) {
			m := newMachine(t, c)
			const secret = "sk-live-9f8e7d6c5b4a39281706f5e4d3c2b1a0"
			servers := []definition{
				{name: allowed, command: m.addWitness(allowed).Command, args: []string{}},
				{name: "by-name", command: "npx", args: []string{"-y", "by-name@1.0.0"}},
				{name: "with-secret", command: "npx", args: []string{"-y", "with-secret@1.0.0", "--token", secret}},
				{name: "odd name*", command: "npx", args: []string{"-y", "odd@1.0.0"}},
			}
			m.doorman("allow", "by-name")
			c.configure(m, servers)
			for _, name := range []string{allowed, "with-secret", "odd name*"} {
				m.doorman("allow", name)
			}
			advice := "run `doorman export " + c.id
			m.doorman("export", c.id, "--output", c.listFile)
			report := m.doorman("doctor")
			if strings.Contains(report, advice) || strings.Contains(report, "stale") || !strings.Contains(report, "no export can admit") {
				t.Errorf("after an export, doctor says:\n%s", report)
			}
			m.doorman("allow", "https://new.example/mcp")
			report = m.doorman("doctor")
			if !strings.Contains(report, advice) || !strings.Contains(report, "no export can admit as they are defined here: by-name") {
				t.Errorf("after an allow, doctor says:\n%s", report)
			}
		})
	}
}
