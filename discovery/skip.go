package discovery

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// dependencies reports whether a folder of this name only ever holds downloads, caches or history.
func dependencies(name string) bool {
	switch name {
	case ".git", ".hg", ".svn", ".jj", "node_modules", "bower_components", "site-packages", "dist-packages", "__pycache__", "Pods", "DerivedData",
		".venv", ".tox", ".nox", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".cache", ".npm", ".pnpm-store", ".yarn", ".bun", ".nvm", ".volta",
		".pyenv", ".rbenv", ".gem", ".asdf", ".sdkman", ".cargo", ".rustup", ".gradle", ".m2", ".nuget", ".pub-cache", ".conda", ".terraform", ".direnv",
		".next", ".nuxt", ".turbo", ".svelte-kit", ".Trash", "$RECYCLE.BIN", "workspaceStorage", "Cache", "Caches", "Code Cache", "CachedData", "GPUCache":
		return true
	}
	return false
}

// skipped reports whether the walk leaves a folder out. A name that people also
// give their own folders needs its parent's name, or a telltale file, as proof.
func skipped(dir, name string) bool {
	var after, telltales []string
	switch name {
	case "vendor":
		telltales = []string{"modules.txt", "autoload.php", "bundle"}
	case "target":
		telltales = []string{"CACHEDIR.TAG"}
	case "venv", "env", ".env":
		telltales = []string{"pyvenv.cfg"}
	case "pkgs":
		telltales = []string{"../conda-meta"}
	case "mod":
		after = []string{"/go/pkg"}
	case "marketplaces":
		after = []string{"/plugins"}
	case "extensions", "bin", "cli":
		after = []string{"/.vscode", "/.vscode-insiders", "/.vscode-oss", "/.vscode-server", "/.cursor", "/.cursor-server", "/.windsurf", "/.kiro", "/.antigravity", "/.trae"}
	case "projects", "file-history", "sessions", "tmp", ".tmp":
		after = []string{"/.claude", "/.cursor", "/.codex", "/.gemini"}
	case "Trash", "containers", "docker", "flatpak", "pnpm", "uv", "mise", "Steam":
		after = []string{"/.local/share"}
	case "proc", "sys", "dev":
		return dir == "/"+name
	default:
		return dependencies(name)
	}
	parent := filepath.ToSlash(filepath.Dir(dir))
	return slices.ContainsFunc(after, func(tail string) bool { return strings.HasSuffix(parent, tail) }) ||
		slices.ContainsFunc(telltales, func(file string) bool { return textfile.Exists(filepath.Join(dir, file)) })
}

// installedCopy reports whether a path is inside an installed plugin, whose
// author's own project files no client reads.
func installedCopy(path string) bool {
	path = filepath.ToSlash(path)
	return slices.ContainsFunc([]string{"/.claude/plugins/", "/.codex/plugins/", "/.cursor/plugins/", "/.gemini/extensions/", "/.qwen/extensions/", "/Claude Extensions/"},
		func(dir string) bool { return strings.Contains(path, dir) })
}

// guarded returns the folders of a home that the walk stays out of: on macOS
// those that raise a privacy prompt, on Windows the applications' own.
func guarded(m host.Machine) []string {
	switch m.OS {
	case "darwin":
		return []string{"Desktop", "Documents", "Downloads", "Library", "Movies", "Music", "Pictures"}
	case "windows":
		return []string{"AppData"}
	}
	return nil
}

// exclusions are the user's patterns, with forward slashes.
type exclusions []string

func newExclusions(m host.Machine, patterns []string) (exclusions, error) {
	var all exclusions
	for _, written := range patterns {
		pattern := strings.TrimRight(filepath.ToSlash(written), "/")
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
			return nil, fmt.Errorf("scan.exclude: %q is not a valid pattern; write a name such as fixtures or a path such as ~/old/*", written)
		}
		if filepath.IsAbs(written) || strings.HasPrefix(pattern, "~") || strings.HasPrefix(pattern, "./") {
			all = append(all, filepath.ToSlash(m.Abs(pattern)))
		} else {
			all = append(all, "**/"+pattern)
		}
	}
	return all, nil
}

// hide reports whether a path, or a folder above it, is excluded.
func (all exclusions) hide(file string) bool {
	return slices.ContainsFunc(all, func(pattern string) bool {
		return matchStart(strings.Split(pattern, "/"), strings.Split(filepath.ToSlash(file), "/"))
	})
}

func matchStart(pattern, names []string) bool {
	switch {
	case len(pattern) == 0:
		return true
	case pattern[0] == "**":
		return matchStart(pattern[1:], names) || len(names) > 0 && matchStart(pattern, names[1:])
	case len(names) == 0:
		return false
	}
	matched, _ := path.Match(pattern[0], names[0])
	return (matched || pattern[0] == names[0]) && matchStart(pattern[1:], names[1:])
}
