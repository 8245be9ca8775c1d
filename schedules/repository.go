package schedules

import (
	"strings"

	gogit "github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/transport"

	"github.com/doorman/doorman/diffs/git"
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
	repo, root, err := git.OpenCheckout(dir)
	if err != nil {
		return nil
	}
	found := &Repository{Root: root, Branch: defaultBranch(repo)}
	if origin, err := repo.Remote("origin"); err == nil && len(origin.Config().URLs) > 0 {
		address, err := transport.NewEndpoint(origin.Config().URLs[0])
		found.HasOrigin = true
		found.OnGitHub = err == nil && (strings.Contains(address.Host, "github") || strings.HasSuffix(address.Host, ".ghe.com"))
	}
	return found
}

func defaultBranch(repo *gogit.Repository) string {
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
