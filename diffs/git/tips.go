package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/transport"
)

var errTooLarge = errors.New("the branch holds too much to fetch")

// Tip is the latest commit of one of many small branches, to which anybody may have pushed anything.
type Tip struct {
	Branch string

	repo   *Repository
	commit plumbing.Hash
	// limit is the size of the largest file to read.
	limit int64
	// err is why the commit was not fetched.
	err error
}

// ReadFile returns a file of the commit, or fs.ErrNotExist.
func (t Tip) ReadFile(name string) ([]byte, error) {
	if t.err != nil {
		return nil, t.err
	}
	commit, err := t.repo.CommitObject(t.commit)
	if err != nil {
		return nil, err
	}
	entry, err := t.repo.entry(commit, name)
	if err != nil {
		return nil, err
	}
	size, err := t.repo.Storer.EncodedObjectSize(entry.Hash)
	if err != nil || size > t.limit {
		return nil, fmt.Errorf("it is over the limit of %d MiB, or was not fetched", t.limit>>20)
	}
	data, err := t.repo.ReadFile(commit, name)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return data, err
}

// TrackedTips returns the origin's branches whose names start with prefix, in order, as the checkout last fetched them.
func (r *Repository) TrackedTips(prefix string, limit int64) ([]Tip, error) {
	refs, err := r.References()
	if err != nil {
		return nil, err
	}
	var tips []Tip
	err = refs.ForEach(func(ref *plumbing.Reference) error {
		branch, tracked := strings.CutPrefix(ref.Name().String(), "refs/remotes/origin/")
		if tracked && strings.HasPrefix(branch, prefix) {
			tips = append(tips, Tip{Branch: branch, repo: r, commit: ref.Hash(), limit: limit})
		}
		return nil
	})
	slices.SortFunc(tips, func(a, b Tip) int { return strings.Compare(a.Branch, b.Branch) })
	return tips, err
}

// FetchTips returns the remote's branches whose names start with prefix, in order. Those that
// the clone lacks come in one fetch. One that has moved since Refresh is taken where it is now.
func (c *Clone) FetchTips(ctx context.Context, prefix string, limit int64) ([]Tip, error) {
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	var branches, lacking []plumbing.ReferenceName
	for _, name := range slices.Sorted(maps.Keys(c.refs)) {
		if !strings.HasPrefix(name.String(), "refs/heads/"+prefix) {
			continue
		}
		branches = append(branches, name)
		if !c.ownsTip(c.refs[name]) {
			lacking = append(lacking, name)
		}
	}
	f := tipFetch{Clone: c, limit: limit, skipped: map[plumbing.ReferenceName]error{}}
	if err := f.fetchAll(ctx, lacking); err != nil {
		return nil, c.Remote.failed("fetch", err)
	}
	var tips []Tip
	for _, name := range branches {
		if !c.refs[name].IsZero() {
			tips = append(tips, Tip{Branch: name.Short(), repo: c.Repository, commit: c.refs[name], limit: limit, err: f.skipped[name]})
		}
	}
	return tips, nil
}

// ownsTip reports whether the clone has a commit with its files. A borrowed repository does not count, as nothing has limited what it holds.
func (c *Clone) ownsTip(hash plumbing.Hash) bool {
	if !c.objects.owns(hash) {
		return false
	}
	commit, err := c.CommitObject(hash)
	if err != nil || !c.objects.owns(commit.TreeHash) {
		return false
	}
	entries, err := c.tree(commit.TreeHash)
	lacks := func(entry object.TreeEntry) bool { return !c.objects.owns(entry.Hash) }
	return err == nil && !slices.ContainsFunc(slices.Collect(maps.Values(entries)), lacks)
}

type tipFetch struct {
	*Clone
	limit   int64
	skipped map[plumbing.ReferenceName]error
}

// fetchAll halves a fetch that one branch has spoilt by moving or by its size, so that the others still arrive.
func (f tipFetch) fetchAll(ctx context.Context, names []plumbing.ReferenceName) error {
	if len(names) == 0 {
		return nil
	}
	err := f.fetchOnce(ctx, names)
	if len(names) == 1 && errors.Is(err, ErrMoved) {
		err = f.fetchOnce(ctx, names)
	}
	switch {
	case !errors.Is(err, ErrMoved) && !errors.Is(err, errTooLarge):
		return err
	case len(names) == 1:
		f.skipped[names[0]] = err
		return nil
	}
	half := len(names) / 2
	if err := f.fetchAll(ctx, names[:half]); err != nil {
		return err
	}
	return f.fetchAll(ctx, names[half:])
}

// fetchOnce is ErrMoved if a push came between the remote's list and the request: over http, it then refuses the old commit.
func (f tipFetch) fetchOnce(ctx context.Context, names []plumbing.ReferenceName) error {
	err := f.Remote.connectToFetch(ctx, func(session transport.UploadPackSession) error {
		return f.download(ctx, session, names)
	})
	if err == nil || errors.Is(err, errTooLarge) {
		return err
	}
	now, unlisted := f.references(ctx)
	if unlisted == nil && slices.ContainsFunc(names, func(name plumbing.ReferenceName) bool { return now[name] != f.refs[name] }) {
		return fmt.Errorf("the branch %w", ErrMoved)
	}
	return err
}

func (f tipFetch) download(ctx context.Context, session transport.UploadPackSession, names []plumbing.ReferenceName) error {
	advertised, err := session.AdvertisedReferencesContext(ctx)
	if err != nil {
		return err
	}
	request := requestAll(advertised.Capabilities, 1)
	for _, name := range names {
		tip := advertised.References[name.String()]
		f.refs[name] = tip
		if !tip.IsZero() && !f.ownsTip(tip) {
			request.Wants = append(request.Wants, tip)
		}
	}
	if request.Wants == nil {
		return nil
	}
	if turnOn(request, advertised.Capabilities, capability.Filter) {
		request.Filter = packp.FilterBlobLimit(uint64(f.limit)+1, packp.BlobLimitPrefixNone)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pack, err := session.UploadPack(ctx, request)
	if err != nil {
		return err
	}
	defer pack.Close()
	// That is room for a few files at the limit, and for far more than is usual in each of the other branches.
	room := 4*f.limit + int64(len(names))*f.limit/16
	err = f.unpack(pack, room)
	if err != nil {
		// Close would wait for ever for a local git that has more to send. A read that fails makes go-git stop it.
		cancel()
		_, _ = io.Copy(io.Discard, pack)
	}
	return err
}

// unpack stores all of a pack's objects, or none if they take more than room bytes.
func (c *Clone) unpack(from io.Reader, room int64) error {
	pack, err := io.ReadAll(io.LimitReader(from, room+1))
	if err != nil {
		return err
	}
	if int64(len(pack)) > room {
		return errTooLarge
	}
	if err := checkUnpackedSize(pack, uint64(room)); err != nil {
		return err
	}
	c.hasNews = true
	return packfile.UpdateObjectStorage(c.objects.Storage, bytes.NewReader(pack))
}

// checkUnpackedSize reads the objects' sizes without keeping their content: a gigabyte of zeros packs into a megabyte.
func checkUnpackedSize(pack []byte, room uint64) error {
	scanner := packfile.NewScanner(bytes.NewReader(pack))
	_, count, err := scanner.Header()
	if err != nil {
		return err
	}
	for range count {
		header, err := scanner.NextObjectHeader()
		if err != nil {
			return err
		}
		size := uint64(header.Length)
		if header.Type.IsDelta() && size <= room {
			var sizes deltaSizes
			if _, _, err := scanner.NextObject(&sizes); err != nil {
				return err
			}
			_, result := sizes.read()
			size = max(size, result)
		}
		if size > room {
			return errTooLarge
		}
		room -= size
	}
	return nil
}
