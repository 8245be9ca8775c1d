package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/file/yamlfile"
)

// folder is a directory that no name and no symlink can lead out of.
type folder struct{ *os.Root }

// inside returns a profile's or suite's name for a file of dir as a path from the top of the folder.
func inside(dir, name string) (string, error) {
	clean := path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if !fs.ValidPath(clean) || !filepath.IsLocal(clean) {
		return "", fmt.Errorf("the path %q leads out of its folder; use a relative path that stays inside", name)
	}
	return path.Join(dir, clean), nil
}

// path is where a file is, for people.
func (f folder) path(name string) string { return filepath.Join(f.Name(), filepath.FromSlash(name)) }

func (f folder) bytes(name string) ([]byte, error) {
	data, err := textfile.ReadBytesIn(f.FS(), name)
	return data, f.named(name, err)
}

func (f folder) text(name string) ([]byte, error) {
	text, err := textfile.ReadIn(f.FS(), name)
	return text, f.named(name, err)
}

func (f folder) named(name string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot read %s: %w", f.path(name), cause.Err)
	}
	return err
}

func (f folder) yaml(name string, v any) error {
	text, err := f.text(name)
	if err != nil {
		return err
	}
	return yamlfile.Decode(f.path(name), text, v)
}

// policy reads a file whose absence would silently switch rules off.
func (f folder) policy(name string, v any) error {
	err := f.yaml(name, v)
	if missing(err) {
		return fmt.Errorf("%s is missing; restore it, or create it empty if it should hold nothing", f.path(name))
	}
	return err
}

func (f folder) has(name string) bool {
	_, err := f.Lstat(name)
	return !missing(err)
}

func missing(err error) bool { return errors.Is(err, fs.ErrNotExist) }

// edit is a file's next content.
type edit struct {
	name string
	data []byte
}

// write stages every file before it replaces any.
func (f folder) write(edits ...edit) error {
	var files []textfile.Content
	for _, e := range edits {
		// Going through the root first refuses a symlink that leads out.
		err := f.MkdirAll(path.Dir(e.name), 0o755)
		if err == nil {
			_, err = f.Stat(e.name)
		}
		if err != nil && !missing(err) {
			return &textfile.WriteError{Path: f.path(e.name), Err: errors.Unwrap(err)}
		}
		files = append(files, textfile.Content{Path: f.path(e.name), Data: e.data})
	}
	return textfile.WriteAll(files, 0o644)
}

// walk visits the files that are the repository's own, and those in hidden folders only if asked.
func (f folder) walk(hidden bool, visit func(name string) error) error {
	return fs.WalkDir(f.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch base := path.Base(name); {
		case err != nil:
			return f.named(name, err)
		case !entry.IsDir():
			return visit(name)
		case name == ".":
		case base == ".git", base == "node_modules", base == "site-packages", base == "__pycache__", base[0] == '.' && !hidden:
			return fs.SkipDir
		}
		return nil
	})
}
