package configedit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/doorman/doorman/internal/file/textfile"
)

// Next is what a config is to hold, and what that was made from.
type Next struct {
	Path      string
	data, was []byte
}

// ErrChanged is why a file was not replaced.
var ErrChanged = errors.New("another program has just changed it; run this again")

// Replace writes configs, with their modes and owners. It stages and checks every one before it replaces any.
func Replace(files ...Next) error {
	var staged []textfile.Staged
	for _, f := range files {
		next, err := textfile.Stage(f.Path, f.data, 0o600)
		if err != nil {
			return err
		}
		defer next.Discard()
		if err := next.KeepOwner(); err != nil {
			return err
		}
		staged = append(staged, next)
	}
	for _, f := range files {
		unlock, err := lock(f.Path)
		if err != nil {
			return &textfile.WriteError{Path: f.Path, Err: err}
		}
		defer unlock()
		// A running client writes its own state into some configs.
		now, _, _ := textfile.ReadBytes(f.Path)
		if !bytes.Equal(now, f.was) {
			return &textfile.WriteError{Path: f.Path, Err: ErrChanged}
		}
	}
	for _, next := range staged {
		if err := next.Commit(); err != nil {
			return err
		}
	}
	return nil
}

// lock takes the lock under which Claude Code reads and rewrites its state: a folder beside the file.
func lock(path string) (unlock func(), err error) {
	if filepath.Base(path) != ".claude.json" {
		return func() {}, nil
	}
	// Its holder touches the folder as it works, so one that is older was left by a process that died.
	const staleAfter = 15 * time.Second
	dir := path + ".lock"
	for deadline := time.Now().Add(2 * staleAfter); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		err := os.Mkdir(dir, 0o700)
		if !errors.Is(err, fs.ErrExist) {
			return func() { _ = os.Remove(dir) }, err
		}
		if info, err := os.Stat(dir); err == nil && time.Since(info.ModTime()) > staleAfter {
			_ = os.Remove(dir)
		}
	}
	return nil, fmt.Errorf("Claude Code holds %s; run this again", dir) //nolint:staticcheck // it starts with a name
}
