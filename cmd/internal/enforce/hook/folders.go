package hook

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/file/tree"
	"github.com/doorman/doorman/internal/host"
)

// claudeProject reads the files of the folder that it starts in, and the local one at the top of the repository's main checkout.
func claudeProject(m host.Machine, f SettingsFile) *Obstacle {
	isLocal := filepath.Base(f.Path) == "settings.local.json"
	_, inWorktree := m.InMainCheckout(m.Cwd)
	if f.Project == m.Cwd || isLocal && !inWorktree && f.Project == m.WorkTree(m.Cwd) {
		return nil
	}
	return notFromHere(m, clients.ClaudeCode, f)
}

// codexProject reads those of each folder from the top of the repository down, and for a worktree the main checkout's.
// Its trust does not pass from a folder to a repository in it.
func codexProject(m host.Machine, f SettingsFile) *Obstacle {
	if main, inWorktree := m.InMainCheckout(f.Project); inWorktree {
		return takenFrom(m, clients.Codex, main, f)
	}
	top := m.WorkTree(m.Cwd)
	if f.Project != m.Cwd && top == "" {
		return notFromHere(m, clients.Codex, f)
	}
	top = cmp.Or(top, f.Project)
	projects := SettingsFile{Path: Locate(m, clients.CodexHome+"/config.toml")[0]}.Parse().Get("projects").Members()
	for _, folder := range []string{f.Project, top} {
		i := slices.IndexFunc(projects, func(p *tree.Node) bool { return p.Get("trust_level") != nil && host.SameFolder(p.Key, folder) })
		if i < 0 {
			continue
		}
		if projects[i].Get("trust_level").Value() == "trusted" {
			return nil
		}
		break
	}
	return notTrusted(m, clients.Codex, f)
}

// copilotProject reads the file at the top of the repository, if it starts in or below a folder that it trusts.
func copilotProject(m host.Machine, f SettingsFile) *Obstacle {
	if top := cmp.Or(m.WorkTree(m.Cwd), m.Cwd); f.Project != top {
		return takenFrom(m, clients.Copilot, top, f)
	}
	trusted := SettingsFile{Path: Locate(m, clients.CopilotHome+"/config.json")[0]}.Parse().Get("trustedFolders").Elements()
	// A worktree has the trust of its main checkout.
	main, inWorktree := m.InMainCheckout(m.Cwd)
	holdsCwd := func(folder *tree.Node) bool {
		return holds(folder.Value(), m.Cwd) || inWorktree && holds(folder.Value(), main)
	}
	if m.Getenv("COPILOT_ALLOW_ALL") == "true" || slices.ContainsFunc(trusted, holdsCwd) {
		return nil
	}
	return notTrusted(m, clients.Copilot, f)
}

// geminiProject reads only the file of the folder that it starts in, and only if it trusts that.
// The user's hooks do not run in another folder either, but there it starts no server.
func geminiProject(m host.Machine, f SettingsFile) *Obstacle {
	if f.Project != m.Cwd {
		return notFromHere(m, clients.Gemini, f)
	}
	if !geminiTrusts(m) {
		return notTrusted(m, clients.Gemini, f)
	}
	return nil
}

func geminiTrusts(m host.Machine) bool {
	settings := inScope(clients.User, slices.Concat(Locate(m, geminiSystemFile), Locate(m, geminiUserFile))...)
	switch override := m.Getenv("GEMINI_CLI_TRUST_WORKSPACE"); {
	case override == "false", m.Getenv("GEMINI_RESTRICTED_MODE") == "true":
		return false
	case override == "true", SetTo(false, settings, "security", "folderTrust", "enabled") != nil:
		return true
	}
	file := cmp.Or(m.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), Locate(m, clients.GeminiHome+"/trustedFolders.json")[0])
	// Of the rules that cover the folder, the one with the longest path decides.
	longest, trusted := 0, false
	for _, rule := range (SettingsFile{Path: file}).Parse().Members() {
		folder := rule.Key
		if rule.Value() == "TRUST_PARENT" {
			folder = filepath.Dir(folder)
		}
		if len(rule.Key) > longest && holds(folder, m.Cwd) {
			longest, trusted = len(rule.Key), rule.Value() == "TRUST_FOLDER" || rule.Value() == "TRUST_PARENT"
		}
	}
	return trusted
}

// holds reports whether a path is a folder or lies below it, once links are followed.
func holds(folder, path string) bool {
	_, inside := host.Within(textfile.Resolved(folder), textfile.Resolved(path))
	return filepath.IsAbs(folder) && inside
}

func notFromHere(m host.Machine, client string, f SettingsFile) *Obstacle {
	return &Obstacle{
		Cause: fmt.Sprintf("%s does not load %s when it starts in %s", clients.Title(client), m.Tilde(f.Path), m.Tilde(m.Cwd)),
		Fix:   fmt.Sprintf("Start it in %s, or run `doorman install %s`, which holds in every folder.", m.Tilde(f.Project), client),
	}
}

func takenFrom(m host.Machine, client, folder string, f SettingsFile) *Obstacle {
	const cause = "%s, started here, takes a project's hooks from %s, and not from %s"
	return &Obstacle{
		Cause: fmt.Sprintf(cause, clients.Title(client), m.Tilde(folder), m.Tilde(f.Path)),
		Fix:   fmt.Sprintf("Run `doorman install %s`, which holds in every folder.", client),
	}
}

func notTrusted(m host.Machine, client string, f SettingsFile) *Obstacle {
	title := clients.Title(client)
	return &Obstacle{
		Cause: fmt.Sprintf("%s does not load %s, since it does not trust %s", title, m.Tilde(f.Path), m.Tilde(m.Cwd)),
		Fix:   fmt.Sprintf("Trust the folder in %s, or run `doorman install %s`, which holds in every folder.", title, client),

		untrusted: true,
	}
}
