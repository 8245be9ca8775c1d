package packages

import (
	"context"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// NewFolder makes an empty folder for one download. It is not in /tmp, which is often memory.
// Each folder's maker shares a lock, so whoever can have that alone removes what a killed run left.
func NewFolder(ctx context.Context, m host.Machine) (dir string, remove func(), err error) {
	parent := m.State("downloads")
	if err := os.MkdirAll(m.State(), 0o700); err != nil {
		return "", nil, err
	}
	lock := flock.New(parent+".lock", flock.SetFlag(textfile.LockFlags))
	if alone, _ := lock.TryLock(); alone {
		_ = os.RemoveAll(parent)
		_ = lock.Unlock()
	}
	if _, err := lock.TryRLockContext(ctx, 20*time.Millisecond); err != nil {
		return "", nil, err
	}
	// Only under the lock is nobody removing it.
	err = os.MkdirAll(parent, 0o700)
	if err == nil {
		dir, err = os.MkdirTemp(parent, "")
	}
	if err != nil {
		_ = lock.Close()
		return "", nil, err
	}
	return dir, func() {
		_ = os.RemoveAll(dir)
		_ = lock.Close()
	}, nil
}
