package schedules

import (
	"strings"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/transport"
)

// Repository is what a job needs to know of the git repository that holds its registry.
type Repository struct {
	Root      string
	HasOrigin bool
	OnGitHub  bool
	Branch    string // the default branch, as far as the clone knows it
}

// FindRepository returns the repository that holds a folder, or nil.
func FindRepository(dir string) *Repository {
	repo, err := git.PlainOpenWithOptions(dir, &git.PlainOpenOptions{DetectDotGit: true, EnableDotGitCommonDir: true})
	if err != nil {
		return nil
	}
	tree, err := repo.Worktree()
	if err != nil {
		return nil
	}
	found := &Repository{Root: tree.Filesystem.Root(), Branch: defaultBranch(repo)}
	if origin, err := repo.Remote("origin"); err == nil && len(origin.Config().URLs) > 0 {
		address, err := transport.NewEndpoint(origin.Config().URLs[0])
		found.HasOrigin = true
		found.OnGitHub = err == nil && (strings.Contains(address.Host, "github") || strings.HasSuffix(address.Host, ".ghe.com"))
	}
	return found
}

func defaultBranch(repo *git.Repository) string {
	if head, err := repo.Reference(plumbing.NewRemoteHEADReferenceName("origin"), false); err == nil && head.Target() != "" {
		return strings.TrimPrefix(head.Target().String(), "refs/remotes/origin/")
	}
	for _, name := range []string{"main", "master"} {
		if _, err := repo.Reference(plumbing.NewBranchReferenceName(name), false); err == nil {
			return name
		}
	}
	if head, err := repo.Reference(plumbing.HEAD, false); err == nil {
		return head.Target().Short()
	}
	return ""
}
