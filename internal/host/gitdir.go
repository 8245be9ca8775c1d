package host

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/doorman/doorman/internal/file/textfile"
)

// GitDir returns a work tree's git folder, following the .git file of a linked work tree or a submodule.
func GitDir(workTree string) string {
	dotGit := filepath.Join(workTree, ".git")
	return cmp.Or(folderNamedIn(dotGit), dotGit)
}

// CommonGitDir returns the main .git folder, given that of any work tree.
func CommonGitDir(gitDir string) string {
	return cmp.Or(folderNamedIn(filepath.Join(gitDir, "commondir")), gitDir)
}

// folderNamedIn returns the folder that a .git or commondir file names, or "" if there is no such file.
func folderNamedIn(file string) string {
	text, err := textfile.Read(file)
	if err != nil {
		return ""
	}
	dir := strings.TrimSpace(strings.TrimPrefix(string(text), "gitdir:"))
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(filepath.Dir(file), dir)
}
