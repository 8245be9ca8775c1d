package discovery

import (
	"bytes"
	"encoding/binary"
	"path/filepath"
	"strings"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/textfile"
)

// eachTracked calls visit with each path in a work tree's index. go-git's
// decoder would hash the file and build every entry, and cannot read SHA-256 or split indexes.
func eachTracked(workTree string, visit func(name []byte)) {
	gitDir := filepath.Join(workTree, ".git")
	if pointer, err := textfile.Read(gitDir); err == nil { // a linked work tree or a submodule
		if gitDir = strings.TrimSpace(strings.TrimPrefix(string(pointer), "gitdir:")); !filepath.IsAbs(gitDir) {
			gitDir = filepath.Join(workTree, gitDir)
		}
	}
	index, _, err := textfile.ReadBytes(filepath.Join(gitDir, "index"))
	if err != nil {
		return
	}
	const sha1, sha256 = 20, 32
	rest, ok := indexNames(index, sha1, visit)
	if !ok {
		rest, _ = indexNames(index, sha256, visit)
	}
	if bytes.Contains(rest, []byte("link")) {
		for _, path := range expand(clients.Glob{Dir: gitDir, Names: []string{"sharedindex.*"}}, nil) {
			shared, _, _ := textfile.ReadBytes(path)
			if _, ok := indexNames(shared, sha1, visit); !ok {
				indexNames(shared, sha256, visit)
			}
		}
	}
}

// indexNames visits the names in an index of version 2, 3 or 4, and returns what follows them.
func indexNames(index []byte, hashSize int, visit func(name []byte)) (rest []byte, ok bool) {
	const headerSize, statSize, lengthMask, extended = 12, 40, 0xFFF, 0x4000
	if len(index) < headerSize || string(index[:4]) != "DIRC" {
		return nil, false
	}
	compressed := binary.BigEndian.Uint32(index[4:]) == 4
	rest = index[headerSize:]
	var name []byte
	for range binary.BigEndian.Uint32(index[8:]) {
		start := statSize + hashSize + 2
		if len(rest) < start+2 {
			return nil, false
		}
		flags := binary.BigEndian.Uint16(rest[start-2:])
		if flags&extended != 0 {
			start += 2
		}
		// Version 4 says how much of the previous name to drop.
		drop := len(name)
		if compressed {
			for drop = -1; start < len(rest) && drop < len(name); start++ {
				if drop = (drop+1)<<7 | int(rest[start]&0x7F); rest[start] < 0x80 {
					start++
					break
				}
			}
		}
		length := bytes.IndexByte(rest[start:], 0)
		if length < 0 || drop < 0 || drop > len(name) {
			return nil, false
		}
		if name = append(name[:len(name)-drop], rest[start:start+length]...); min(len(name), lengthMask) != int(flags&lengthMask) {
			return nil, false
		}
		visit(name)
		end := start + length + 1
		if !compressed {
			end = (end + 7) &^ 7
		}
		rest = rest[min(end, len(rest)):]
	}
	return rest, true
}
