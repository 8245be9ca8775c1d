package registry

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"

	"github.com/gofrs/flock"

	"github.com/doorman/doorman/internal/file/textfile"
)

const attributesFile = ".gitattributes"

func (l Location) read(name string) ([]byte, error) {
	data, _, err := textfile.ReadBytes(l.path(name))
	if errors.Is(err, fs.ErrNotExist) && textfile.Exists(l.path(name)) {
		return nil, &fs.PathError{Op: "read", Path: l.path(name), Err: errors.New("it is a link to a file that is not there")}
	}
	return data, err
}

// Load reads a registry from disk.
func Load(at Location) (*Registry, error) { return Parse(at, at.read) }

// LoadLists reads a registry without its ledger, which is enough for judging.
func LoadLists(at Location) (*Registry, error) { return parseLists(at, at.read) }

// LoadOrEmpty is Load for a registry that need not exist yet.
func LoadOrEmpty(at Location) (*Registry, error) {
	r, err := Load(at)
	if errors.Is(err, ErrMissing) {
		return emptyWithLedger(at)
	}
	return r, err
}

// emptyWithLedger keeps the memory of a registry whose lists were deleted.
func emptyWithLedger(at Location) (*Registry, error) {
	r := Empty(at)
	r.source = at.read
	return r, r.readLedger()
}

// Update locks a registry, reads it, lets change alter a draft of it, and writes
// what changed. If anything fails before the first file is replaced, none is.
func Update(at Location, binding *Binding, by Stamp, change func(*Draft) error) error {
	return update(at, func() (*Registry, error) { return LoadOrEmpty(at) }, binding, by, change)
}

// UpdateLoaded is Update for a registry that was loaded from disk and not changed since.
// It parses the files again only if somebody has written to them in between.
func UpdateLoaded(saved *Registry, binding *Binding, by Stamp, change func(*Draft) error) error {
	reload := func() (*Registry, error) {
		if saved.current(AllowFile) && saved.current(DenyFile) && saved.current(LedgerFile) {
			return saved.clone(), nil
		}
		return LoadOrEmpty(saved.Location)
	}
	return update(saved.Location, reload, binding, by, change)
}

// current reports whether a file still says what it said when r was read.
func (r *Registry) current(name string) bool {
	before, wasRead := r.texts[name]
	now, err := r.text(name)
	if errors.Is(err, fs.ErrNotExist) {
		return len(before) == 0
	}
	return err == nil && wasRead && bytes.Equal(now, before)
}

func update(at Location, load func() (*Registry, error), binding *Binding, by Stamp, change func(*Draft) error) error {
	unlock, err := at.lock()
	if err != nil {
		return err
	}
	defer unlock()
	r, err := load()
	if err != nil {
		return err
	}
	if err := change(&Draft{Registry: r, binding: binding}); err != nil {
		return err
	}
	// A first write that was cut off leaves no allowlist, without which a project's denials are not in force.
	if r.allow.absent && !r.deny.absent {
		r.allow.changed = true
	}
	files, err := r.Files(by)
	if err != nil {
		return err
	}
	return at.write(files)
}

// Tidy removes what a killed writer left, for a command that has nothing to write.
func Tidy(at Location) error {
	if !textfile.Exists(at.Dir) {
		return nil
	}
	unlock, err := at.lock()
	if err != nil {
		return err
	}
	defer unlock()
	return at.write(nil)
}

// Create writes the files that a registry lacks, and returns their paths.
func Create(at Location) (created []string, err error) {
	unlock, err := at.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	files := slices.DeleteFunc([]File{
		{Name: LedgerFile, Data: []byte{}},
		// Two proposals both append to the ledger, and neither should conflict with the other.
		{Name: attributesFile, Data: []byte(LedgerFile + " merge=union\n")},
		{Name: DenyFile, Data: newLayout().frame},
		{Name: AllowFile, Data: newLayout().frame},
	}, func(f File) bool { return textfile.Exists(at.path(f.Name)) })
	for _, f := range files {
		created = append(created, at.path(f.Name))
	}
	return created, at.write(files)
}

// lock waits for the other writers. It locks the folder itself where the
// system can, which leaves no lock file in a repository.
func (l Location) lock() (unlock func(), err error) {
	lock := flock.New(l.Dir, flock.SetFlag(os.O_RDONLY))
	if runtime.GOOS == "windows" {
		lock = flock.New(l.path(".lock"))
	}
	err = os.MkdirAll(l.Dir, 0o755)
	if err == nil {
		err = lock.Lock()
	}
	if err != nil {
		return nil, &textfile.WriteError{Path: l.Dir, Err: textfile.Cause(err)}
	}
	return func() { _ = lock.Unlock() }, nil
}

// write stages every file before it replaces the first, so that a full disk changes nothing.
func (l Location) write(files []File) error {
	// A writer that was killed leaves its staged files; the lock says that none is at work.
	for _, dir := range []string{l.Dir, l.path(ManifestsDir)} {
		textfile.Sweep(dir)
	}
	staged := map[string]textfile.Staged{}
	defer func() {
		for _, uncommitted := range staged {
			uncommitted.Discard()
		}
	}()
	for _, f := range files {
		if f.Data == nil {
			continue
		}
		next, err := textfile.Stage(l.path(f.Name), f.Data, 0o644)
		if err != nil {
			return err
		}
		staged[f.Name] = next
	}
	for _, f := range files {
		if f.Data == nil {
			if err := os.Remove(l.path(f.Name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return &textfile.WriteError{Path: l.path(f.Name), Err: textfile.Cause(err)}
			}
		} else if err := staged[f.Name].Commit(); err != nil {
			return err
		}
		delete(staged, f.Name)
	}
	return nil
}

// Saved returns a registry's files as they are on disk.
func Saved(at Location) ([]File, error) {
	pins, _ := fs.Glob(os.DirFS(at.Dir), ManifestsDir+"/*.json")
	var files []File
	for _, name := range append(pins, attributesFile, LedgerFile, DenyFile, AllowFile) {
		data, err := at.read(name)
		if err == nil {
			files = append(files, File{Name: name, Data: data})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return files, nil
}
