package textfile

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"
)

// Write replaces path with data in one step, creating its folder if need be.
// An existing file keeps its mode, and a symlink keeps pointing at its target.
func Write(path string, data []byte, mode fs.FileMode) error {
	staged, err := Stage(path, data, mode)
	if err != nil {
		return err
	}
	defer staged.Discard()
	return staged.Commit()
}

// Content is what a file is to hold.
type Content struct {
	Path string
	Data []byte
}

// WriteAll is Write for several files. It stages every one before it replaces any.
func WriteAll(files []Content, mode fs.FileMode) error {
	var staged []Staged
	for _, file := range files {
		next, err := Stage(file.Path, file.Data, mode)
		if err != nil {
			return err
		}
		defer next.Discard()
		staged = append(staged, next)
	}
	for _, next := range staged {
		if err := next.Commit(); err != nil {
			return err
		}
	}
	return nil
}

// Staged is a file's next content, safely on disk beside it. Staging several
// files before committing any means that a full disk changes none of them.
type Staged struct{ temp, path string }

// stagedSuffix ends a staged file's name. It names doorman so that Sweep takes no file of anyone else's.
const stagedSuffix = ".doorman-*.tmp"

// Stage prepares a Write.
func Stage(path string, data []byte, mode fs.FileMode) (Staged, error) {
	path = Resolved(path)
	return StageIn(filepath.Dir(path), path, data, mode)
}

// StageIn is Stage for a file whose own folder must hold nothing else. dir is on the same file system.
func StageIn(dir, path string, data []byte, mode fs.FileMode) (Staged, error) {
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return Staged{}, cannotWrite(path, err)
	}
	f, err := os.CreateTemp(dir, "."+filepath.Base(path)+stagedSuffix)
	if err != nil {
		return Staged{}, cannotWrite(path, err)
	}
	staged := Staged{temp: f.Name(), path: path}
	_, err = f.Write(data)
	err = cmp.Or(err, f.Chmod(mode), f.Sync(), f.Close())
	if err != nil {
		staged.Discard()
		return Staged{}, cannotWrite(path, err)
	}
	return staged, nil
}

// Commit puts the staged content in place. Windows refuses that while anybody reads the file, so there it tries for two seconds.
func (s Staged) Commit() error {
	if err := robustio.Rename(s.temp, s.path); err != nil {
		return cannotWrite(s.path, err)
	}
	return nil
}

// Discard removes content that was not committed.
func (s Staged) Discard() { _ = os.Remove(s.temp) }

// WriteError is a write that the system refused, as opposed to bad input.
type WriteError struct {
	Path string
	Err  error
}

func (e *WriteError) Error() string { return fmt.Sprintf("cannot write %s: %v", e.Path, e.Err) }
func (e *WriteError) Unwrap() error { return e.Err }

// cannotWrite names the file that the user knows instead of the temporary one.
func cannotWrite(path string, err error) error {
	return &WriteError{Path: path, Err: Cause(err)}
}

// Sweep removes the staged files that killed writers left in a folder. A writer
// still at work there would fail and change nothing, so the caller holds the folder's lock if it has one.
func Sweep(dir string) { sweep(dir, ".") }

// SweepBeside is Sweep for those of one file, in a folder that is not doorman's own.
func SweepBeside(path string) {
	dir, name := filepath.Split(Resolved(path))
	sweep(dir, "."+name+".")
}

func sweep(dir, prefix string) {
	left, _ := fs.Glob(os.DirFS(dir), ".*"+stagedSuffix)
	for _, name := range left {
		if strings.HasPrefix(name, prefix) {
			_ = os.Remove(filepath.Join(dir, name))
		}
	}
}
