package git

import (
	"bytes"
	"io"
	"maps"
	"os"
	"slices"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/memory"
)

// objects is a clone's storage. Memory holds only what has been read or made. The rest of what a remote sent waits on disk.
type objects struct {
	*memory.Storage
	// packs are the cache, if there is one, and then the downloads.
	packs     []*pack
	downloads []*os.File
	// borrowed are repositories on this machine that are likely to have the same objects.
	borrowed []storer.EncodedObjectStorer
	// fetchMissing is asked for a tree or a file that the remote left out.
	fetchMissing func(plumbing.Hash) error
}

// openCache returns the commit that was the tip when the cache was saved. A cache that cannot be read is none.
func (o *objects) openCache(path string) plumbing.Hash {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return plumbing.ZeroHash
	}
	cached, err := readPack(file, o.atHand)
	if err != nil {
		_ = file.Close()
		return plumbing.ZeroHash
	}
	o.packs = append(o.packs, cached)
	return cached.first
}

// download keeps a pack in a temporary file.
func (o *objects) download(from io.Reader) error {
	file, err := os.CreateTemp("", "doorman-pack-")
	if err != nil {
		return err
	}
	o.downloads = append(o.downloads, file)
	// Where an open file can be removed, not even a kill leaves it behind.
	_ = os.Remove(file.Name())
	if _, err := io.Copy(file, from); err != nil {
		return err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	downloaded, err := readPack(file, o.atHand)
	if err == nil {
		o.packs = append(o.packs, downloaded)
	}
	return err
}

// EncodedObject never fetches a commit: a clone lacks most of the history on purpose.
func (o *objects) EncodedObject(kind plumbing.ObjectType, hash plumbing.Hash) (plumbing.EncodedObject, error) {
	isMissing := o.HasEncodedObject(hash) != nil && kind != plumbing.CommitObject && !o.search(hash)
	if isMissing && o.fetchMissing != nil {
		if err := o.fetchMissing(hash); err != nil {
			return nil, err
		}
	}
	found, err := o.atHand(hash)
	if err != nil {
		return nil, err
	}
	if kind != plumbing.AnyObject && found.Type() != kind {
		return nil, plumbing.ErrObjectNotFound
	}
	// What a pack had is now held, and so goes into the next cache.
	if o.inPack(hash) != nil {
		_, err = o.SetEncodedObject(found)
	}
	return found, err
}

// atHand returns an object without fetching or keeping it.
func (o *objects) atHand(hash plumbing.Hash) (plumbing.EncodedObject, error) {
	if held, ok := o.Objects[hash]; ok {
		return held, nil
	}
	if p := o.inPack(hash); p != nil {
		return p.object(hash)
	}
	for _, other := range o.borrowed {
		if found, err := other.EncodedObject(plumbing.AnyObject, hash); err == nil {
			return found, nil
		}
	}
	return nil, plumbing.ErrObjectNotFound
}

func (o *objects) HasEncodedObject(hash plumbing.Hash) error {
	lends := func(other storer.EncodedObjectStorer) bool { return other.HasEncodedObject(hash) == nil }
	if o.owns(hash) || slices.ContainsFunc(o.borrowed, lends) {
		return nil
	}
	return plumbing.ErrObjectNotFound
}

func (o *objects) EncodedObjectSize(hash plumbing.Hash) (int64, error) {
	found, err := o.atHand(hash)
	if err != nil {
		return 0, err
	}
	return found.Size(), nil
}

// owns is HasEncodedObject without the borrowed repositories.
func (o *objects) owns(hash plumbing.Hash) bool {
	return o.Storage.HasEncodedObject(hash) == nil || o.inPack(hash) != nil
}

func (o *objects) inPack(hash plumbing.Hash) *pack {
	if i := slices.IndexFunc(o.packs, func(p *pack) bool { return p.has(hash) }); i >= 0 {
		return o.packs[i]
	}
	return nil
}

func (o *objects) search(hash plumbing.Hash) bool {
	return slices.ContainsFunc(o.packs, func(p *pack) bool { return p.search(hash) })
}

// asPack returns a tip and all that memory holds.
func (o *objects) asPack(tip plumbing.Hash) ([]byte, error) {
	others := slices.DeleteFunc(slices.Collect(maps.Keys(o.Objects)), func(hash plumbing.Hash) bool { return hash == tip })
	var encoded bytes.Buffer
	_, err := packfile.NewEncoder(&encoded, o, false).Encode(append([]plumbing.Hash{tip}, others...), 0)
	return encoded.Bytes(), err
}

func (o *objects) close() {
	for _, p := range o.packs {
		_ = p.file.Close()
	}
	for _, file := range o.downloads {
		_ = file.Close()
		_ = os.Remove(file.Name())
	}
	o.packs, o.downloads = nil, nil
}
