package git

import (
	"bytes"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"github.com/doorman/doorman/internal/test/testenv"
)

// FuzzPack demands that whatever a remote sends, an object has the hash that it is found by.
func FuzzPack(f *testing.F) {
	source, err := (&Remote{}).emptyClone()
	testenv.Must(f, err)
	var hashes []plumbing.Hash
	for _, end := range []string{"one", "two", "three"} {
		hash, err := source.store(blob([]byte(strings.Repeat("A line of notes.\n", 20) + end)))
		testenv.Must(f, err)
		hashes = append(hashes, hash)
	}
	for _, byHash := range []bool{false, true} {
		var seed bytes.Buffer
		_, err := packfile.NewEncoder(&seed, source.objects, byHash).Encode(hashes, 10)
		testenv.Must(f, err)
		f.Add(seed.Bytes())
	}
	f.Fuzz(func(t *testing.T, sent []byte) {
		c, err := (&Remote{}).emptyClone()
		testenv.Must(t, err)
		defer c.Close()
		if c.objects.download(bytes.NewReader(sent)) != nil {
			return
		}
		c.objects.search(plumbing.ZeroHash)
		for hash := range c.objects.packs[0].offsets {
			if found, err := c.objects.EncodedObject(plumbing.AnyObject, hash); err == nil && found.Hash() != hash {
				t.Errorf("%s is found as %s", found.Hash(), hash)
			}
		}
	})
}
