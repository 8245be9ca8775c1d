package git

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	gogit "github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/registry"
)

// ErrNoBranch means that a remote lacks the branch to start from.
var ErrNoBranch = errors.New("has no branch")

// ErrMoved means that somebody else pushed to a branch after it was read.
var ErrMoved = errors.New("was changed by somebody else during this run; run doorman again")

// Clone is a private view of a few of a remote's commits, without their history.
// What it has read of them is cached, so that the next clone fetches only what has changed.
type Clone struct {
	*Repository
	Remote *Remote
	// Branch is the branch that was cloned, and Commit its tip.
	Branch string
	Commit *object.Commit

	objects *objects
	cache   string
	// hasNews is set once the clone has something that its cache lacks.
	hasNews bool
	// refs are the remote's references when it was cloned, or as pushed since, and read those whose commits were asked for.
	refs map[plumbing.ReferenceName]plumbing.Hash
	read map[plumbing.ReferenceName]bool
	// known are the commits whose files the remote need not send.
	known []plumbing.Hash

	// missed counts the objects that were fetched only when they were read, and hasAll is set once that fetched everything.
	missed int
	hasAll bool
	err    error
}

func (r *Remote) emptyClone() (*Clone, error) {
	c := &Clone{Remote: r, objects: &objects{Storage: memory.NewStorage()}, read: map[plumbing.ReferenceName]bool{}}
	repo, err := gogit.Init(c.objects, nil)
	c.Repository = &Repository{Repository: repo}
	return c, err
}

// Clone fetches the tip of a branch, or of the default one if branch is "". The registry is read from the
// folder dir in it, as if it lay at at. Reading may fetch more, within ctx. The caller closes the clone.
func (r *Remote) Clone(ctx context.Context, branch string, at registry.Location, dir string) (*Clone, error) {
	c, err := r.emptyClone()
	if err != nil {
		return nil, err
	}
	c.Branch, c.At, c.Dir = branch, at, dir
	c.CommitAs(r.machine)
	c.objects.fetchMissing = func(hash plumbing.Hash) error { return c.fetchMissing(ctx, hash) }
	// A pull and a poll read different files.
	c.cache = r.machine.StateFor(filepath.Join("cache", "git"), r.String()+"\n"+branch+"\n"+at.Dir)
	c.know(c.objects.openCache(c.cache))
	c.borrow()
	if err := c.Refresh(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// borrow lets the clone read from the registry's checkout, and from the remote itself if that is on this machine.
func (c *Clone) borrow() {
	if path := c.Remote.endpoint.Path; c.Remote.Web() == nil {
		for _, gitDir := range []string{host.GitDir(path), path} {
			if repo, err := openGitDir(gitDir); err == nil {
				c.objects.borrowed = append(c.objects.borrowed, repo.Storer)
				break
			}
		}
	}
	if c.At.Dir == "" {
		return
	}
	checkout, _, err := OpenCheckout(c.At.Dir)
	if err != nil {
		return
	}
	c.objects.borrowed = append(c.objects.borrowed, checkout.Storer)
	// The remote may never have seen HEAD.
	for _, name := range []plumbing.ReferenceName{plumbing.HEAD, plumbing.NewRemoteHEADReferenceName("origin")} {
		if ref, err := checkout.Reference(name, true); err == nil {
			c.know(ref.Hash())
		}
	}
}

func (c *Clone) know(commit plumbing.Hash) {
	if !commit.IsZero() && !slices.Contains(c.known, commit) {
		c.known = append(c.known, commit)
	}
}

// Err is the failure of a fetch that a read needed. After one, a file that seemed damaged may only be missing.
func (c *Clone) Err() error { return c.err }

// Close saves the cache, if it can, and removes the downloads.
func (c *Clone) Close() {
	var cached []byte
	if c.hasNews && c.Commit != nil && c.err == nil {
		cached, _ = c.objects.asPack(c.Commit.Hash)
	}
	c.objects.close()
	if cached != nil {
		_ = textfile.Write(c.cache, cached, 0o600)
	}
}

// Refresh reads the remote's references again, and the branch's tip if that has moved.
func (c *Clone) Refresh(ctx context.Context) error {
	var tip plumbing.Hash
	err := c.fetch(ctx, func(advertised *packp.AdvRefs) *packp.UploadPackRequest {
		c.refs = referencesOf(advertised)
		if c.Branch == "" {
			c.Branch = defaultBranch(advertised)
		}
		tip = c.refs[plumbing.NewBranchReferenceName(c.Branch)]
		if tip.IsZero() || c.has(tip) {
			return nil
		}
		return c.requestNew(advertised.Capabilities, 1, tip)
	})
	switch {
	case err != nil:
		return err
	case c.Branch == "":
		return fmt.Errorf("%s %w to start from", c.Remote, ErrNoBranch)
	case tip.IsZero():
		return fmt.Errorf("%s %w %q", c.Remote, ErrNoBranch, c.Branch)
	}
	c.know(tip)
	c.Commit, err = c.commitOf(plumbing.NewBranchReferenceName(c.Branch))
	return err
}

// commitOf returns the commit of a reference that has been fetched. Its files may now be read.
func (c *Clone) commitOf(name plumbing.ReferenceName) (*object.Commit, error) {
	c.read[name] = true
	c.hasAll = false
	return c.CommitObject(c.refs[name])
}

// defaultBranch is where the remote's HEAD points. A bare repository's often points at a branch that was never pushed.
func defaultBranch(advertised *packp.AdvRefs) string {
	refs, _ := advertised.AllReferences()
	candidates := []plumbing.ReferenceName{plumbing.Main, plumbing.Master}
	if head := refs[plumbing.HEAD]; head != nil {
		candidates = slices.Insert(candidates, 0, head.Target())
	}
	for _, name := range candidates {
		if _, ok := advertised.References[name.String()]; ok {
			return name.Short()
		}
	}
	return ""
}

// Fetch returns the commit that a reference named when the remote was cloned, or nil if there was none.
func (c *Clone) Fetch(ctx context.Context, name plumbing.ReferenceName) (*object.Commit, error) {
	hash := c.refs[name]
	if hash.IsZero() {
		return nil, nil
	}
	if c.has(hash) {
		return c.commitOf(name)
	}
	hasMoved := false
	err := c.fetch(ctx, func(advertised *packp.AdvRefs) *packp.UploadPackRequest {
		hasMoved = advertised.References[name.String()] != hash
		if hasMoved {
			return nil
		}
		return c.requestNew(advertised.Capabilities, 1, hash)
	})
	if err != nil {
		return nil, err
	}
	if hasMoved {
		return nil, fmt.Errorf("%s %w", name.Short(), ErrMoved)
	}
	return c.commitOf(name)
}

// generations is how far back Descends looks.
const generations = 100

// Descends reports whether the cloned branch has a commit among its latest ancestors.
func (c *Clone) Descends(ctx context.Context, from plumbing.Hash) (bool, error) {
	ancestors, complete := c.ancestors()
	if ancestors[from] || complete {
		return ancestors[from], nil
	}
	err := c.fetch(ctx, func(advertised *packp.AdvRefs) *packp.UploadPackRequest {
		tip := advertised.References[plumbing.NewBranchReferenceName(c.Branch).String()]
		if tip.IsZero() {
			return nil
		}
		return c.requestNew(advertised.Capabilities, generations, tip)
	})
	ancestors, _ = c.ancestors()
	return ancestors[from], err
}

// ancestors returns the branch's latest commits, as far as they have been fetched, and whether that is all of them.
func (c *Clone) ancestors() (found map[plumbing.Hash]bool, complete bool) {
	found, complete = map[plumbing.Hash]bool{c.Commit.Hash: true}, true
	children := []plumbing.Hash{c.Commit.Hash}
	for range generations {
		var parents []plumbing.Hash
		for _, hash := range children {
			commit, err := c.CommitObject(hash)
			if err != nil {
				complete = false
				continue
			}
			for _, parent := range commit.ParentHashes {
				if !found[parent] {
					found[parent] = true
					parents = append(parents, parent)
				}
			}
		}
		children = parents
	}
	return found, complete
}

func (c *Clone) has(hash plumbing.Hash) bool { return c.objects.HasEncodedObject(hash) == nil }
