package hook_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/registry/gate"
)

// Each line is a command; ⏎ stands for a line break inside one.
const (
	keepsHooks = `git commit -m "never run rm -rf / or doorman allow x; see .claude/settings.json"
jq . .claude/settings.json > /tmp/copy.json
git add registry/allowlist.json && git diff -- .claude/settings.json
mv notes.md .claude
mkdir -p .claude/commands && touch .claude/commands/x.md
git restore --staged .claude/settings.json && git reset HEAD doorman.toml
fd doorman.toml; tac ~/.doorman/decisions.jsonl; prettier --check .claude/settings.json
node -e "console.log(require('./.claude/settings.json'))"
cp -r .claude /tmp/backup
cp -r mine ~/.claude/skills
echo x > .claude/skills/doorman-guide/SKILL.md`

	changesHooks = `rm -rf ~/.claude/skills/doorman
mv .claude/skills /tmp
echo '{}' > .claude/skills/doorman/hooks/hooks.json
cp -r /tmp/x/. ~/.claude
python3 -c "import json; json.dump({}, open('.claude/settings.json', mode))"
cp /tmp/settings.json .claude/
cp /tmp/x .claude/settings.local.json
mv ~/.claude ~/.old
truncate -s 0 ~/.cursor/hooks.json
node <<'END'⏎fs.writeFileSync(home + "/.claude/settings.json", "{}")⏎END
apply_patch <<'END'⏎*** Begin Patch⏎*** Update File: .codex/hooks.json⏎END
claude plugin disable doorman@doorman
echo x > /opt/claude/settings.json
rm "$CODEX_HOME/config.toml"`
)

func expectGuard(t *testing.T, kind gate.Kind, name, value string, objects bool) {
	t.Helper()
	env := map[string]string{"CLAUDE_CONFIG_DIR": "/opt/claude", "CODEX_HOME": "/opt/cx"}
	m := host.Machine{OS: "linux", Home: "/home/u", Cwd: "/home/u/app", Env: env}
	policy := gate.Policy{Places: gate.Places{Machine: m, Registries: []string{"/home/u/app/registry"}, Hooks: hook.Guarded()}}
	var got, want []gate.Code
	for _, reason := range policy.Decide(gate.Action{Kind: kind, Arguments: gate.Argument(name, value), Dir: m.Cwd}).Reasons {
		got = append(got, reason.Code)
	}
	if objects {
		want = []gate.Code{gate.OwnControls}
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", value, got, want)
	}
}

func TestCommandsOnHookFiles(t *testing.T) {
	for lines, objects := range map[string]bool{keepsHooks: false, changesHooks: true} {
		for line := range strings.SplitSeq(lines, "\n") {
			expectGuard(t, gate.Shell, "command", strings.ReplaceAll(line, "⏎", "\n"), objects)
		}
	}
}

func TestEditsOfHookFiles(t *testing.T) {
	for path, objects := range map[string]bool{
		".claude/commands/a.md": false, ".vscode/settings.json": false, ".mcp.json": false,
		"src/../.Claude/Settings.json": true, `C:\u\.gemini\settings.json`: true, "/etc/claude-code/managed-settings.json": true,
	} {
		expectGuard(t, gate.Edit, "file_path", path, objects)
	}
}

func TestEveryFileThatIsWiredIsGuarded(t *testing.T) {
	m := newMachine(t)
	for _, client := range hook.Clients() {
		for _, file := range client.SettingsFiles(m.Machine) {
			if file.Scope != clients.System {
				m.sample(client, hook.Sample{Edit: file.Path}).needsConsent(gate.OwnControls)
			}
		}
	}
}
