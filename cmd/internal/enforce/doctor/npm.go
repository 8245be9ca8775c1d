package doctor

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/cmd/internal/enforce/install"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/schedules"
)

const npmName = "clembot-doorman"

// Trace is something of clembot-doorman's, the npm tool whose binary is also called doorman.
type Trace struct {
	// Kind is binary, plugin, registry, hook, file or crontab.
	Kind string `json:"kind"`
	Path string `json:"path,omitempty"`
	Note
}

// Traces finds what the npm tool has left on the machine and in this project.
func Traces(ctx context.Context, m host.Machine) []Trace {
	var traces []Trace
	add := func(kind, path, message, fix string) {
		traces = append(traces, Trace{Kind: kind, Path: path, Note: Note{Message: message, Fix: fix}})
	}
	registries := []string{filepath.Join(m.Project(), "node_modules", npmName, "doorman", "registry")}
	for _, dir := range filepath.SplitList(m.Getenv("PATH")) {
		program := filepath.Join(dir, "doorman")
		pkg := packageOf(program)
		if pkg == "" || slices.ContainsFunc(traces, func(t Trace) bool { return sameFile(t.Path, program) }) {
			continue
		}
		add("binary", program, m.Tilde(program)+" is the npm tool, which is also called doorman",
			"Rescue its registry first, then run `npm uninstall -g "+npmName+"`.")
		registries = append(registries, filepath.Join(pkg, "doorman", "registry"))
	}
	for _, p := range installedPlugins(m, npmName) {
		add("plugin", p.dir, "the npm tool's plugin "+p.id+" is installed, with a gate of its own",
			"Rescue its registry first, then run `claude plugin uninstall "+p.id+"`.")
		registries = append(registries, filepath.Join(p.dir, "registry"))
	}
	for _, dir := range slices.Compact(registries) {
		if at := registry.At(m, dir); at.Exists() {
			const atRisk = " is inside the npm tool's package, where its poller writes; uninstalling or upgrading deletes it"
			add("registry", dir, m.Tilde(dir)+atRisk+contents(at), rescue(m, dir))
		}
	}
	for _, f := range hook.ClaudeCode.SettingsFiles(m) {
		wired, _ := install.Read(m, hook.ClaudeCode, f.Path)
		if wired.NPM && f.Scope != clients.System {
			add("hook", f.Path, m.Tilde(f.Path)+" still runs the npm tool's gate",
				fmt.Sprintf("`doorman install claude-code --scope %s` replaces it.", f.Scope))
		}
	}
	if copied := copiedFiles(m.Project()); copied != nil {
		add("file", filepath.Join(m.Project(), ".claude"), "the npm tool copied in "+strings.Join(copied, ", "),
			"Delete them once its hook is replaced; they hide the plugin's own /vet and subagent.")
	}
	for _, when := range cronJobs(ctx) {
		add("crontab", "", fmt.Sprintf("your crontab runs the npm tool at %q", when),
			"Remove the line with `crontab -e`; `doorman schedule` sets up a nightly job.")
	}
	return traces
}

// packageOf returns the npm tool's folder if a program is its binary, or else "".
func packageOf(program string) string {
	target, err := filepath.EvalSymlinks(program)
	if err != nil {
		return ""
	}
	if pkg, linked := strings.CutSuffix(target, filepath.FromSlash("/doorman/cli/doorman.mjs")); linked {
		return pkg
	}
	// On Windows npm writes a short script beside node_modules instead of a link.
	if info, err := os.Stat(target); err == nil && info.Size() < 16<<10 {
		if script, _ := textfile.Read(target); bytes.Contains(script, []byte(npmName)) {
			return filepath.Join(filepath.Dir(program), "node_modules", npmName)
		}
	}
	return ""
}

func contents(at registry.Location) string {
	r, err := registry.Load(at)
	if err != nil {
		return ""
	}
	return fmt.Sprintf(" (%d allowed, %d denied)", len(slices.Collect(r.Allows())), len(slices.Collect(r.Denials())))
}

// rescue says how to keep a registry without overwriting the user's own.
func rescue(m host.Machine, dir string) string {
	const review = " It ships with deepwiki and scorecard allowed, so read it first."
	from := escape.Shell(dir)
	if own := registry.User(m); isUnused(own) {
		return fmt.Sprintf("Rescue it as your own: `mkdir -p %[2]s && cp -R %[1]s/. %[2]s`.", from, escape.Shell(own.Dir)) + review
	}
	const aside = "Rescue it with `cp -R %s %s`, then repeat the entries that you want with `doorman allow` and `doorman deny`."
	return fmt.Sprintf(aside, from, escape.Shell(m.State("npm-registry"))) + review
}

func isUnused(at registry.Location) bool {
	r, err := registry.LoadOrEmpty(at)
	return err == nil && len(slices.Collect(r.Allows())) == 0 && len(slices.Collect(r.Denials())) == 0 && len(r.Ledger()) == 0
}

// copiedFiles returns the files of the npm tool's install, each known by a phrase that it holds.
func copiedFiles(project string) (names []string) {
	for _, f := range []struct{ name, phrase string }{
		{".claude/hooks/mcp-gate.sh", "DOORMAN_REGISTRY_DIR"},
		{".claude/agents/doorman.md", "mcp__scorecard__grade"},
		{".claude/commands/vet.md", "vet.mjs"},
		{".claude/skills/doorman-guide/SKILL.md", "name: doorman-guide"},
	} {
		if text, _ := textfile.Read(filepath.Join(project, f.name)); bytes.Contains(text, []byte(f.phrase)) {
			names = append(names, f.name)
		}
	}
	return names
}

// cronJobs returns the schedule of each line that runs the npm tool. The rest of a line may hold a secret.
func cronJobs(ctx context.Context) (found []string) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	// Without cron, or a table, there is nothing to find.
	lines, _ := schedules.Crontab{}.Lines(ctx)
	signs := []string{npmName, "doorman audit", "doorman watch", "doorman notify", "doorman.mjs", "scripts/poller.mjs"}
	for _, line := range lines {
		fields := strings.Fields(line)
		timeFields := 5
		if line[0] == '@' { // as in @daily
			timeFields = 1
		}
		isJob := len(fields) > timeFields && !strings.Contains(fields[0], "=")
		if isJob && slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(line, sign) }) {
			found = append(found, strings.Join(fields[:timeFields], " "))
		}
	}
	return found
}
