package discovery

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// isDependencyFolder reports whether a folder of this name only ever holds downloads, caches or history.
func isDependencyFolder(name string) bool {
	switch name {
	case ".git", ".hg", ".svn", ".jj",
		"node_modules", "bower_components", ".npm", ".pnpm-store", ".yarn", ".bun", ".nvm", ".volta", ".next", ".nuxt", ".turbo", ".svelte-kit",
		"site-packages", "dist-packages", "__pycache__", ".venv", ".tox", ".nox", ".mypy_cache", ".pytest_cache", ".ruff_cache",
		".pyenv", ".conda", ".rbenv", ".gem", ".asdf", ".sdkman", ".cargo", ".rustup", ".gradle", ".m2", ".nuget", ".pub-cache",
		"Pods", "DerivedData", ".terraform", ".direnv",
		".cache", ".Trash", "$RECYCLE.BIN", "workspaceStorage", "Cache", "Caches", "Code Cache", "CachedData", "GPUCache":
		return true
	}
	return false
}

// isSkippedFolder reports whether the walk leaves a folder out. A name that people also
// give their own folders needs its parent's name, or a file that a tool put in it, as proof.
func isSkippedFolder(dir, name string) bool {
	switch name {
	case "vendor":
		return holdsAny(dir, "modules.txt", "autoload.php", "bundle")
	case "target":
		return holdsAny(dir, "CACHEDIR.TAG")
	case "venv", "env", ".env":
		return holdsAny(dir, "pyvenv.cfg")
	case "pkgs":
		return holdsAny(filepath.Dir(dir), "conda-meta")
	case "mod":
		return parentEndsWith(dir, "/go/pkg")
	case "marketplaces":
		return parentEndsWith(dir, "/plugins")
	case "extensions", "bin", "cli":
		return parentEndsWith(dir, "/.vscode", "/.vscode-insiders", "/.vscode-oss", "/.vscode-server",
			"/.cursor", "/.cursor-server", "/.windsurf", "/.kiro", "/.antigravity", "/.trae")
	case "projects", "file-history", "sessions", "tmp", ".tmp":
		return parentEndsWith(dir, "/.claude", "/.cursor", "/.codex", "/.gemini")
	case "Trash", "containers", "docker", "flatpak", "pnpm", "uv", "mise", "Steam":
		return parentEndsWith(dir, "/.local/share")
	case "proc", "sys", "dev":
		return dir == "/"+name
	}
	return isDependencyFolder(name)
}

func holdsAny(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return textfile.Exists(filepath.Join(dir, name)) })
}

func parentEndsWith(dir string, endings ...string) bool {
	parent := filepath.ToSlash(filepath.Dir(dir))
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(parent, ending) })
}

var pluginFolders = []string{
	"/.claude/plugins/", "/.codex/plugins/", "/.cursor/plugins/", "/.gemini/extensions/", "/.qwen/extensions/", "/Claude Extensions/",
}

func inInstalledPlugin(path string) bool {
	path = filepath.ToSlash(path)
	return slices.ContainsFunc(pluginFolders, func(dir string) bool { return strings.Contains(path, dir) })
}

// unwalkedHomeFolders returns the folders of a home that the walk stays out of: on macOS
// those that raise a privacy prompt, on Windows the applications' own.
func unwalkedHomeFolders(m host.Machine) []string {
	switch m.OS {
	case "darwin":
		return []string{"Desktop", "Documents", "Downloads", "Library", "Movies", "Music", "Pictures"}
	case "windows":
		return []string{"AppData"}
	}
	return nil
}
