package install

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// Target is one client at one scope: user, project or, for reading only, system.
type Target struct {
	Client hook.Client
	Scope  clients.Scope
}

// CodexHome is Codex's own folder, as package clients spells paths.
const CodexHome = "${CODEX_HOME:-~/.codex}"

// Files returns the files from which the client takes hooks at that scope, the
// one that takes precedence first. That is the one to write.
func (t Target) Files(m host.Machine) []string {
	switch t.Scope {
	case clients.User:
		return Locate(m, map[hook.Client]string{
			hook.ClaudeCode: clients.ClaudeHome + "/settings.json",
			hook.Cursor:     "~/.cursor/hooks.json",
			hook.Codex:      CodexHome + "/hooks.json",
			hook.Gemini:     clients.GeminiHome + "/settings.json",
			hook.Windsurf:   "~/.codeium/windsurf/hooks.json",
		}[t.Client])
	case clients.Project:
		return t.projectFiles(m.Project())
	}
	system, known := map[hook.Client]string{
		hook.ClaudeCode: "PF(claude-code|ClaudeCode)/managed-settings{,.d/*}.json",
		hook.Cursor:     "SYS(cursor|Cursor|Cursor)/hooks.json",
		hook.Gemini:     "${GEMINI_CLI_SYSTEM_SETTINGS_PATH:-SYS(gemini-cli|GeminiCli|gemini-cli)/settings.json}",
		hook.Windsurf:   "SYS(windsurf|Windsurf|Windsurf)/hooks.json",
	}[t.Client]
	if !known {
		return nil
	}
	files := Locate(m, system)
	slices.Reverse(files)
	return files
}

func (t Target) projectFiles(project string) []string {
	in := func(dir, name string) string { return filepath.Join(project, dir, name) }
	switch t.Client {
	case hook.ClaudeCode:
		return []string{in(".claude", "settings.local.json"), in(".claude", "settings.json")}
	case hook.Gemini:
		return []string{in(".gemini", "settings.json")}
	case hook.Windsurf:
		// Once the newer file exists, the older one is not read.
		if newer := in(".devin", "hooks.json"); textfile.Exists(newer) {
			return []string{newer}
		}
	}
	return []string{in("."+string(t.Client), "hooks.json")}
}

// written returns the files that Install may have written at some time.
func (t Target) written(m host.Machine) []string {
	files := t.Files(m)[:1]
	if t.Client == hook.Windsurf && t.Scope == clients.Project {
		return slices.Compact(append(files, filepath.Join(m.Project(), ".windsurf", "hooks.json")))
	}
	return files
}

// Shared reports whether the file to write is one that a team commits. Only Claude Code has another.
func (t Target) Shared() bool { return t.Scope == clients.Project && t.Client != hook.ClaudeCode }

// PluginDir is where Claude Code loads a plugin from without a marketplace.
func (t Target) PluginDir(m host.Machine) string {
	return filepath.Join(filepath.Dir(t.Files(m)[0]), "skills", "doorman")
}

// Caveat is what a person has to know or do before the client runs a wired hook, or "".
func Caveat(c hook.Client) string {
	return map[hook.Client]string{
		hook.Codex:    "Codex skips a new or changed hook until you approve it in /hooks.",
		hook.Windsurf: "Only Cascade runs these hooks; the Devin Local agent does not.",
	}[c]
}

// Present returns the clients that have a folder of their own on the machine.
func Present(m host.Machine) []hook.Client {
	return slices.DeleteFunc(hook.Clients(), func(c hook.Client) bool {
		return !textfile.Exists(filepath.Dir(Target{c, clients.User}.Files(m)[0]))
	})
}

// Locate returns the files that a path of package clients means. They need not exist.
func Locate(m host.Machine, place string) []string {
	var files []string
	for _, glob := range clients.Live(m, place) {
		pattern := path.Join(glob.Names...)
		names, _ := fs.Glob(os.DirFS(glob.Dir), pattern)
		if len(names) == 0 {
			names = []string{pattern}
		}
		for _, name := range names {
			files = append(files, filepath.Join(glob.Dir, name))
		}
	}
	return files
}
