package textfile

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Lock waits for a lock file, and makes a private folder for it if there is none.
func Lock(path string) (unlock func(), err error) {
	dir := filepath.Dir(path)
	lock := flock.New(path, flock.SetFlag(LockFlags))
	err = os.MkdirAll(dir, 0o700)
	if err == nil {
		err = lock.Lock()
	}
	if err != nil {
		return nil, cannotWrite(dir, err)
	}
	return func() { _ = lock.Close() }, nil
}
