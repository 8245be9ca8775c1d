package registry

import (
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/doorman/doorman/internal/identity"
)

// A Watch is [LoadListsFor] for a process that judges one server many times. It reads a registry
// again whenever one of its lists has changed, so a revocation applies to the very next call.
type Watch struct {
	Subject identity.Subject

	mu   sync.Mutex
	held map[Location]watched
}

type watched struct {
	*Registry
	lists listFiles
}

// Load returns a registry that is shared with other callers, and so is only to be read.
func (w *Watch) Load(at Location) (*Registry, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	lists := listFiles{stat(at.path(AllowFile)), stat(at.path(DenyFile))}
	if held, ok := w.held[at]; ok && held.lists.same(lists) {
		return held.Registry, nil
	}
	delete(w.held, at)
	r, err := LoadListsFor(at, []identity.Subject{w.Subject})
	if err == nil && lists.settled(now) {
		if w.held == nil {
			w.held = map[Location]watched{}
		}
		w.held[at] = watched{r, lists}
	}
	return r, err
}

// listFiles describes the allowlist and the denylist. One that is missing is nil.
type listFiles [2]fs.FileInfo

// stat describes a link that leads nowhere as itself, since that is a fault and a missing list is none.
func stat(path string) fs.FileInfo {
	info, err := os.Stat(path)
	if err != nil {
		info, _ = os.Lstat(path)
	}
	// Windows looks up which file it is only at the first comparison, by when another may have the name.
	os.SameFile(info, info)
	return info
}

func (files listFiles) same(others listFiles) bool {
	for i, a := range files {
		b := others[i]
		if a == nil && b == nil {
			continue
		}
		if !os.SameFile(a, b) || a.Size() != b.Size() || a.Mode() != b.Mode() || !a.ModTime().Equal(b.ModTime()) {
			return false
		}
	}
	return true
}

// settled reports whether a further write would get another time stamp than the files have.
func (files listFiles) settled(now time.Time) bool {
	for _, file := range files {
		if file == nil {
			continue
		}
		tick := 50 * time.Millisecond
		if file.ModTime().Nanosecond() == 0 {
			// Such a file system counts in seconds, or in twos.
			tick = 2 * time.Second
		}
		if now.Sub(file.ModTime()).Abs() < tick {
			return false
		}
	}
	return true
}
