package host

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/doorman/doorman/internal/file/textfile"
)

// WorkTree returns the top of the git work tree that holds a folder, or "". It looks only [Machine.Upwards].
func (m Machine) WorkTree(dir string) string {
	for top := range m.Upwards(dir) {
		if textfile.Exists(filepath.Join(top, ".git")) {
			return top
		}
	}
	return ""
}

// InMainCheckout returns, for a folder of a worktree that `git worktree add` made, the same folder
// in the repository's main checkout. A repository that is nested in a worktree is not of it.
func (m Machine) InMainCheckout(dir string) (string, bool) {
	top := m.WorkTree(dir)
	if top == "" {
		return "", false
	}
	return Counterpart(top, dir)
}

// Counterpart returns where a path would lie in the main checkout, if top is a worktree and holds it.
func Counterpart(top, path string) (string, bool) {
	info, err := os.Lstat(filepath.Join(top, ".git"))
	if err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	worktree := textfile.Resolved(top)
	main, linked := mainCheckoutOf(worktree)
	// A link inside the worktree may lead out of it.
	rel, inside := Within(worktree, textfile.Resolved(path))
	return filepath.Join(main, rel), linked && inside
}

// mainCheckoutOf follows a worktree's .git file to MAIN/.git/worktrees/NAME. Any archive
// can ship such a file, so it counts only if the record there points back at the worktree.
func mainCheckoutOf(worktree string) (string, bool) {
	record := textfile.Resolved(pointedTo(filepath.Join(worktree, ".git"), "gitdir:"))
	records := filepath.Dir(record)
	dotGit := filepath.Dir(records)
	if filepath.Base(records) != "worktrees" || filepath.Base(dotGit) != ".git" {
		return "", false
	}
	back := pointedTo(filepath.Join(record, "gitdir"), "")
	return filepath.Dir(dotGit), back != "" && SameFolder(filepath.Dir(back), worktree)
}

// pointedTo returns the path that one of git's one-line files holds after a prefix, or "".
func pointedTo(file, prefix string) string {
	text, _ := textfile.Read(file)
	path, ok := strings.CutPrefix(string(text), prefix)
	path = strings.TrimSpace(path)
	switch {
	case !ok || path == "":
		return ""
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(filepath.Dir(file), path)
}

// SameFolder reports whether two paths lead to one folder.
func SameFolder(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
