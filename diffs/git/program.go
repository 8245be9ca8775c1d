package git

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/doorman/doorman/internal/host"
)

// HasAny asks the git program whether the repository that holds a path has any of the references.
// It is for a repository that gave [ErrFormat]. Listing references runs nothing that its settings name.
func HasAny(path string, references []plumbing.ReferenceName) (bool, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	root, _ := checkoutOf(path)
	args := []string{"--git-dir", host.GitDir(root), "for-each-ref", "--format=%(refname)"}
	for _, name := range references {
		args = append(args, name.String())
	}
	listed, err := exec.CommandContext(ctx, "git", args...).Output()
	if err != nil {
		return false, fmt.Errorf("git cannot list its branches either: %w", err)
	}
	return strings.TrimSpace(string(listed)) != "", nil
}
