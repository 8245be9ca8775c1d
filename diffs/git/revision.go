package git

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// Fork returns the commit that a revision names, and the one at which HEAD's
// history left it. They are the same where a shallow clone cannot tell.
func (r *Repository) Fork(revision string) (tip, fork *object.Commit, err error) {
	hash, err := r.ResolveRevision(plumbing.Revision(revision))
	if err == nil {
		tip, err = r.CommitObject(*hash)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("cannot find the commit %s (%w); fetch it first, as with `fetch-depth: 0` in Actions", revision, err)
	}
	head, err := r.Tip(plumbing.HEAD)
	if err != nil || head == nil {
		return tip, tip, err
	}
	if forks, _ := head.MergeBase(tip); len(forks) > 0 {
		return tip, forks[0], nil
	}
	return tip, tip, nil
}

// Path returns a file's path in the repository, if it lies in the work tree.
func (r *Repository) Path(file string) (string, bool) {
	if dir, err := filepath.EvalSymlinks(filepath.Dir(file)); err == nil {
		file = filepath.Join(dir, filepath.Base(file))
	}
	rel, ok := host.Within(r.Root, file)
	return filepath.ToSlash(rel), ok
}

// Ignores reports whether the work tree's .gitignore files name a file.
func (r *Repository) Ignores(file string) bool {
	rel, ok := r.Path(file)
	if !ok {
		return false
	}
	parts := strings.Split(rel, "/")
	var patterns []gitignore.Pattern
	for depth := range parts {
		text, _ := textfile.Read(filepath.Join(r.Root, filepath.Join(parts[:depth]...), ".gitignore"))
		for line := range strings.Lines(string(text)) {
			line = strings.TrimRight(line, "\r\n")
			if strings.TrimSpace(line) != "" && line[0] != '#' {
				patterns = append(patterns, gitignore.ParsePattern(line, parts[:depth]))
			}
		}
	}
	return gitignore.NewMatcher(patterns).Match(parts, false)
}
