package git

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"github.com/doorman/doorman/internal/file/textfile"
)

// smallSize is that of the largest object that is fetched, or put together from a delta, before anybody asks for it.
const smallSize = 1 << 20

var errBadPack = errors.New("the pack is damaged")

// A pack is a pack file that stays on disk. go-git's own parser holds each object in memory, and
// refuses a thin pack unless it has every base. Here a delta whose base is missing is just missing too.
type pack struct {
	file    *os.File
	scanner *packfile.Scanner
	// first is the first object's hash.
	first   plumbing.Hash
	offsets map[plumbing.Hash]int64
	// unhashed are the deltas that are large, or that came before their base.
	unhashed []delta
	// recent holds objects by their offsets, since a pack lists deltas soon after their base.
	recent *cache.BufferLRU
	// outside finds the base of a thin pack's delta.
	outside func(plumbing.Hash) (plumbing.EncodedObject, error)
}

type delta struct {
	offset int64
	// size is that of its base or of its result, whichever is larger.
	size uint64
}

// readPack indexes a pack file.
func readPack(file *os.File, outside func(plumbing.Hash) (plumbing.EncodedObject, error)) (*pack, error) {
	p := &pack{file: file, offsets: map[plumbing.Hash]int64{}, recent: cache.NewBufferLRU(8 * cache.MiByte), outside: outside}
	p.scanner = packfile.NewScanner(file)
	_, count, err := p.scanner.Header()
	for i := uint32(0); err == nil && i < count; i++ {
		err = p.indexNext()
	}
	if err != nil {
		return nil, err
	}
	p.unhashed = slices.DeleteFunc(p.unhashed, func(d delta) bool { return d.size <= smallSize && p.hash(d) })
	slices.SortStableFunc(p.unhashed, func(a, b delta) int { return cmp.Compare(a.size, b.size) })
	return p, nil
}

func (p *pack) indexNext() error {
	header, err := p.scanner.NextObjectHeader()
	if err != nil {
		return err
	}
	if header.Type.IsDelta() {
		var sizes deltaSizes
		_, _, err := p.scanner.NextObject(&sizes)
		p.unhashed = append(p.unhashed, delta{offset: header.Offset, size: max(sizes.read())})
		return err
	}
	hasher := plumbing.NewHasher(header.Type, header.Length)
	size, _, err := p.scanner.NextObject(hasher)
	if err != nil || size != header.Length {
		return cmp.Or(err, errBadPack)
	}
	hash := hasher.Sum()
	p.first = cmp.Or(p.first, hash)
	p.offsets[hash] = header.Offset
	return nil
}

// deltaSizes keeps the start of a delta that is written to it.
type deltaSizes struct{ start []byte }

func (d *deltaSizes) Write(part []byte) (int, error) {
	room := 2*binary.MaxVarintLen64 - len(d.start)
	d.start = append(d.start, part[:min(len(part), room)]...)
	return len(part), nil
}

// read ignores errors, since a broken delta is refused when it is applied.
func (d *deltaSizes) read() (base, result uint64) {
	start := bytes.NewReader(d.start)
	base, _ = binary.ReadUvarint(start)
	result, _ = binary.ReadUvarint(start)
	return base, result
}

// hash adds a delta's object to the index, and reports whether it could be put together.
func (p *pack) hash(d delta) bool {
	if d.size > textfile.MaxSize {
		return false
	}
	kind, content, err := p.at(d.offset)
	if err == nil {
		p.offsets[plumbing.ComputeHash(kind, content)] = d.offset
	}
	return err == nil
}

func (p *pack) has(hash plumbing.Hash) bool {
	_, ok := p.offsets[hash]
	return ok
}

// search looks among the unhashed deltas too, the smallest first.
func (p *pack) search(hash plumbing.Hash) bool {
	for !p.has(hash) && len(p.unhashed) > 0 {
		p.hash(p.unhashed[0])
		p.unhashed = p.unhashed[1:]
	}
	return p.has(hash)
}

// object returns one that the pack has.
func (p *pack) object(hash plumbing.Hash) (plumbing.EncodedObject, error) {
	kind, content, err := p.at(p.offsets[hash])
	if err != nil {
		return nil, err
	}
	o := &plumbing.MemoryObject{}
	o.SetType(kind)
	_, err = o.Write(content)
	return o, err
}

func (p *pack) at(offset int64) (plumbing.ObjectType, []byte, error) {
	// The cache holds only bytes, so the type goes in front of the content.
	if held, ok := p.recent.Get(offset); ok {
		return plumbing.ObjectType(held[0]), held[1:], nil
	}
	kind, content, err := p.inflate(offset)
	if err == nil && len(content) <= smallSize {
		p.recent.Put(offset, append([]byte{byte(kind)}, content...))
	}
	return kind, content, err
}

func (p *pack) inflate(offset int64) (plumbing.ObjectType, []byte, error) {
	header, err := p.scanner.SeekObjectHeader(offset)
	if err != nil {
		return 0, nil, err
	}
	if header.Length > textfile.MaxSize {
		return 0, nil, textfile.ErrTooLarge
	}
	var content bytes.Buffer
	if _, _, err := p.scanner.NextObject(&content); err != nil || !header.Type.IsDelta() {
		return header.Type, content.Bytes(), err
	}
	kind, base, err := p.baseOf(header)
	if err != nil {
		return 0, nil, err
	}
	var sizes deltaSizes
	_, _ = sizes.Write(content.Bytes())
	if max(sizes.read()) > textfile.MaxSize {
		return 0, nil, textfile.ErrTooLarge
	}
	result, err := packfile.PatchDelta(base, content.Bytes())
	return kind, result, err
}

func (p *pack) baseOf(header *packfile.ObjectHeader) (plumbing.ObjectType, []byte, error) {
	switch {
	case header.Type == plumbing.OFSDeltaObject && header.OffsetReference >= header.Offset:
		return 0, nil, errBadPack
	case header.Type == plumbing.OFSDeltaObject:
		return p.at(header.OffsetReference)
	case p.has(header.Reference):
		return p.at(p.offsets[header.Reference])
	}
	base, err := p.outside(header.Reference)
	if err != nil {
		return 0, nil, err
	}
	reader, err := base.Reader()
	if err != nil {
		return 0, nil, err
	}
	defer reader.Close()
	content, err := io.ReadAll(reader)
	return base.Type(), content, err
}
