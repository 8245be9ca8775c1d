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
	registry    *Registry
	allow, deny listFile
}

// Load returns a registry that is shared with other callers, and so is only to be read.
func (w *Watch) Load(at Location) (*Registry, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	allow, deny := stat(at.path(AllowFile)), stat(at.path(DenyFile))
	if held, ok := w.held[at]; ok && held.allow.same(allow) && held.deny.same(deny) {
		return held.registry, nil
	}
	delete(w.held, at)
	r, err := LoadListsFor(at, []identity.Subject{w.Subject})
	if err == nil && allow.settled(now) && deny.settled(now) {
		if w.held == nil {
			w.held = map[Location]watched{}
		}
		w.held[at] = watched{r, allow, deny}
	}
	return r, err
}

// listFile describes a list's file. It is zero for one that is missing.
type listFile struct {
	info    fs.FileInfo
	changed time.Time
}

// stat describes a link that leads nowhere as itself, since that is a fault and a missing list is none.
func stat(path string) listFile {
	info, err := os.Stat(path)
	if err != nil {
		info, err = os.Lstat(path)
	}
	if err != nil {
		return listFile{}
	}
	// Windows looks up which file it is only at the first comparison, by when another may have the name.
	os.SameFile(info, info)
	return listFile{info, changedAt(path, info)}
}

func (f listFile) same(other listFile) bool {
	if f.info == nil || other.info == nil {
		return f.info == other.info
	}
	return os.SameFile(f.info, other.info) && f.info.Size() == other.info.Size() && f.changed.Equal(other.changed)
}

// settled reports whether a further write would get another time stamp than the file has.
func (f listFile) settled(now time.Time) bool {
	tick := 50 * time.Millisecond
	if f.changed.Nanosecond() == 0 {
		// Such a file system counts in seconds, or in twos.
		tick = 2 * time.Second
	}
	return f.info == nil || now.Sub(f.changed).Abs() >= tick
}
