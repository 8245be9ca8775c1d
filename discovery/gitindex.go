package discovery

import (
	"bytes"
	"encoding/binary"
	"path/filepath"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// eachTracked calls visit with each path in a work tree's index. go-git's
// decoder would hash the file and build every entry, and cannot read SHA-256 or split indexes.
func eachTracked(workTree string, visit func(name []byte)) {
	gitDir := host.GitDir(workTree)
	extensions := visitIndexFile(filepath.Join(gitDir, "index"), visit)
	// A split index has a link extension, and most of its names in a shared file.
	if bytes.Contains(extensions, []byte("link")) {
		for _, path := range expandGlob(clients.Glob{Dir: gitDir, Names: []string{"sharedindex.*"}}, nil) {
			visitIndexFile(path, visit)
		}
	}
}

// visitIndexFile tries each size of hash, since an index does not say which it has.
func visitIndexFile(path string, visit func(name []byte)) (extensions []byte) {
	const sha1Size, sha256Size = 20, 32
	index, _, err := textfile.ReadBytes(path)
	if err != nil {
		return nil
	}
	for _, hashSize := range []int{sha1Size, sha256Size} {
		if extensions, ok := visitIndex(index, hashSize, visit); ok {
			return extensions
		}
	}
	return nil
}

// The layout of an index, from gitformat-index(5). The header is "DIRC", the version and the number of entries.
// An entry is stat data, a hash, flags, perhaps more flags, and a name that ends with a NUL.
const (
	indexHeaderSize = 12
	indexStatSize   = 40
	indexFlagsSize  = 2
	indexAlignment  = 8

	indexNameLengthMask = 0xFFF
	indexHasMoreFlags   = 0x4000
)

// visitIndex visits the names in an index of version 2, 3 or 4, and returns what follows them.
func visitIndex(index []byte, hashSize int, visit func(name []byte)) (rest []byte, ok bool) {
	if len(index) < indexHeaderSize || string(index[:4]) != "DIRC" {
		return nil, false
	}
	// Version 4 has no padding, and writes each name as a change to the end of the one before.
	compressed := binary.BigEndian.Uint32(index[4:]) == 4
	count := binary.BigEndian.Uint32(index[8:])
	rest = index[indexHeaderSize:]
	var name []byte
	for range count {
		flagsAt := indexStatSize + hashSize
		if len(rest) < flagsAt+2*indexFlagsSize {
			return nil, false
		}
		flags := binary.BigEndian.Uint16(rest[flagsAt:])
		nameAt := flagsAt + indexFlagsSize
		if flags&indexHasMoreFlags != 0 {
			nameAt += indexFlagsSize
		}
		drop := len(name)
		if compressed {
			var size int
			drop, size = gitVarint(rest[nameAt:], len(name))
			nameAt += size
		}
		length := bytes.IndexByte(rest[nameAt:], 0)
		if length < 0 || drop < 0 || drop > len(name) {
			return nil, false
		}
		name = append(name[:len(name)-drop], rest[nameAt:nameAt+length]...)
		// This is what shows a wrong size of hash.
		if min(len(name), indexNameLengthMask) != int(flags&indexNameLengthMask) {
			return nil, false
		}
		visit(name)

		end := nameAt + length + 1
		if !compressed {
			end = (end + indexAlignment - 1) / indexAlignment * indexAlignment
		}
		rest = rest[min(end, len(rest)):]
	}
	return rest, true
}

// gitVarint reads git's offset encoding: seven bits a byte, the top bit set on all but the last.
// It gives -1 for no data, and stops once the value reaches limit, so that it cannot overflow.
func gitVarint(data []byte, limit int) (value, size int) {
	value = -1
	for size < len(data) && value < limit {
		b := data[size]
		size++
		value = (value+1)<<7 | int(b&0x7F)
		if b < 0x80 {
			break
		}
	}
	return value, size
}
