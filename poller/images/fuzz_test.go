package images

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/doorman/doorman/internal/file/archive"
	"github.com/doorman/doorman/internal/test/testenv"
)

// FuzzUnpack gives the same bytes to the readers of layers and of packages, which must stay inside their folder and their limit.
func FuzzUnpack(f *testing.F) {
	for _, seed := range []string{"p/ p/a=1 p/up->.. p/up/b=2 h=>p/a d! p/.wh.a", "l->../a l/b=theirs ../a/b=theirs /a=1 p/../../a/b=theirs"} {
		f.Add(archives(f, seed)[0])
	}
	outer := f.TempDir()
	testenv.WriteFile(f, filepath.Join(outer, "a", "b"), "mine")
	dir := filepath.Join(outer, "root")
	small := limits{size: 8 << 10, entries: 20}
	untar := func(t *testing.T, data []byte) {
		testenv.Must(t, os.Mkdir(dir, 0o755))
		root, err := os.OpenRoot(dir)
		testenv.Must(t, err)
		defer root.Close()
		_ = archive.Untar(strings.NewReader(string(data)), root, archive.Options{Limit: &archive.Limit{Bytes: small.size, Files: 20}})
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, unpack := range []func(){func() { _ = flatten(t, dir, small, data) }, func() { untar(t, data) }} {
			unpack()
			inside := listing(t, dir)
			testenv.Must(t, os.RemoveAll(dir))
			if outside := listing(t, outer); outside != "a/ a/b=mine" || len(inside) > 1<<20 {
				t.Fatalf("outside: %s; inside: %d bytes", outside, len(inside))
			}
		}
	})
}
