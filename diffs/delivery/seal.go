package delivery

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/doorman/doorman/diffs"
)

// planTrailer is the line of a commit message that tells a later run which changes the commit holds.
func planTrailer(changes diffs.Changes) string { return "Doorman-Plan: " + changes.Digest() + "\n" }

// sealTrailer names a commit's own tree and parent, so it stops matching
// once a person amends the commit, rebases it or builds on it.
func sealTrailer(commit *object.Commit) string {
	parent := plumbing.ZeroHash
	if len(commit.ParentHashes) > 0 {
		parent = commit.ParentHashes[0]
	}
	return fmt.Sprintf("Doorman-Seal: %.12s %.12s\n", commit.TreeHash, parent)
}

// sealed reports whether a branch's tip is a proposal exactly as doorman made it.
func sealed(tip *object.Commit) bool {
	return len(tip.ParentHashes) <= 1 && strings.Contains(tip.Message, "\n"+sealTrailer(tip))
}

// proposes reports whether a sealed tip already holds these changes on top of base, which may be nil.
func proposes(tip, base *object.Commit, changes diffs.Changes) bool {
	onBase := len(tip.ParentHashes) == 0
	if base != nil {
		onBase = slices.Contains(tip.ParentHashes, base.Hash)
	}
	return onBase && strings.Contains(tip.Message, "\n"+planTrailer(changes))
}
