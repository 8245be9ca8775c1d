package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/client"
)

var errDeclined = errors.New("the remote declined it")

// Push points a remote branch at a new commit whose parent the remote has, or
// deletes it if the commit is zero. It is ErrMoved unless the branch is still
// where it was read: the remote itself compares the two as it swaps them.
func (c *Clone) Push(ctx context.Context, branch string, commit plumbing.Hash) error {
	if c.err != nil {
		return c.err
	}
	name := plumbing.NewBranchReferenceName(branch)
	old := c.refs[name]
	pushErr := c.send(ctx, &packp.Command{Name: name, Old: old, New: commit})
	now, err := c.current(ctx, name)
	switch {
	case err == nil && now == commit:
		c.refs[name] = commit
		c.hasNews = true
		return nil
	case err == nil && now != old:
		return fmt.Errorf("%s %w", branch, ErrMoved)
	case pushErr != nil:
		return c.Remote.failed("push "+branch+" to", pushErr)
	case err != nil:
		return err
	}
	return fmt.Errorf("%s took the push to %s, but the branch did not move; check the repository's hooks", c.Remote, branch)
}

// Verify is ErrMoved unless a remote branch is still where it was read.
func (c *Clone) Verify(ctx context.Context, branch string) error {
	name := plumbing.NewBranchReferenceName(branch)
	now, err := c.current(ctx, name)
	if err == nil && now != c.refs[name] {
		return fmt.Errorf("%s %w", branch, ErrMoved)
	}
	return err
}

// current asks the remote where a reference points.
func (c *Clone) current(ctx context.Context, name plumbing.ReferenceName) (plumbing.Hash, error) {
	refs, err := c.references(ctx)
	return refs[name], err
}

func (c *Clone) send(ctx context.Context, command *packp.Command) error {
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	pack, err := c.packOf(command.New)
	if err != nil {
		return err
	}
	return c.Remote.connect(ctx, func(endpoint *transport.Endpoint, auth transport.AuthMethod) error {
		protocol, err := client.NewClient(endpoint)
		if err != nil {
			return err
		}
		session, err := protocol.NewReceivePackSession(endpoint, auth)
		if err != nil {
			return err
		}
		defer session.Close()
		advertised, err := session.AdvertisedReferencesContext(ctx)
		if err != nil {
			return err
		}
		if advertised.References[command.Name.String()] != command.Old {
			return ErrMoved
		}
		request := packp.NewReferenceUpdateRequestFromCapabilities(advertised.Capabilities)
		request.Commands = []*packp.Command{command}
		if pack != nil {
			request.Packfile = io.NopCloser(bytes.NewReader(pack))
		}
		return receive(ctx, session, request, advertised.Capabilities.Supports(capability.Sideband64k))
	})
}

// receive makes the request. Only a side band carries a hook's reason for declining it.
func receive(ctx context.Context, session transport.ReceivePackSession, request *packp.ReferenceUpdateRequest, sideBand bool) error {
	var said strings.Builder
	if sideBand {
		request.Progress = &said
		if err := request.Capabilities.Set(capability.Sideband64k); err != nil {
			return err
		}
	}
	report, err := session.ReceivePack(ctx, request)
	if report == nil {
		return err
	}
	for _, command := range report.CommandStatuses {
		if command.Error() != nil {
			// Forges start each line so, even an empty one.
			reason := strings.TrimSpace(strings.ReplaceAll(said.String(), "error:", ""))
			return fmt.Errorf("%w (%s)", errDeclined, cmp.Or(reason, command.Status))
		}
	}
	return err
}

// packOf holds a commit and what it has beyond its parent.
func (c *Clone) packOf(hash plumbing.Hash) ([]byte, error) {
	if hash.IsZero() {
		return nil, nil
	}
	commit, err := c.CommitObject(hash)
	if err != nil {
		return nil, err
	}
	parent := &object.Commit{}
	if commit.NumParents() > 0 {
		parent, err = commit.Parent(0)
	}
	if err != nil {
		return nil, err
	}
	objects := []plumbing.Hash{hash}
	packed := map[plumbing.Hash]bool{}
	var add func(now, before plumbing.Hash, isTree bool) error
	add = func(now, before plumbing.Hash, isTree bool) error {
		if now == before {
			return nil
		}
		if !packed[now] {
			packed[now] = true
			objects = append(objects, now)
		}
		if !isTree {
			return nil
		}
		entries, err := c.tree(now)
		if err != nil {
			return err
		}
		// What was not a folder before has nothing to compare with.
		old, _ := c.tree(before)
		for name, entry := range entries {
			if err := add(entry.Hash, old[name].Hash, entry.Mode == filemode.Dir); err != nil {
				return err
			}
		}
		return nil
	}
	if err := add(commit.TreeHash, parent.TreeHash, true); err != nil {
		return nil, err
	}
	var pack bytes.Buffer
	_, err = packfile.NewEncoder(&pack, c.Storer, false).Encode(objects, 0)
	return pack.Bytes(), err
}
