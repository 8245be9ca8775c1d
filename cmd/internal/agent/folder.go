package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/file/yamlfile"
)

// folder is a directory that no name and no symlink can lead out of.
type folder struct{ *os.Root }

// pathInside joins dir and a name from a profile or a suite, and refuses a name that leads out of dir.
func pathInside(dir, name string) (string, error) {
	clean := path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if !fs.ValidPath(clean) || !filepath.IsLocal(clean) {
		return "", fmt.Errorf("the path %q leads out of its folder; use a relative path that stays inside", name)
	}
	return path.Join(dir, clean), nil
}

// path is where a file is, for people.
func (f folder) path(name string) string { return filepath.Join(f.Name(), filepath.FromSlash(name)) }

// readBytes returns a file as it is saved.
func (f folder) readBytes(name string) ([]byte, error) {
	data, err := textfile.ReadBytesIn(f.FS(), name)
	return data, f.readError(name, err)
}

// readText returns a file as UTF-8, without a byte order mark.
func (f folder) readText(name string) ([]byte, error) {
	text, err := textfile.ReadIn(f.FS(), name)
	return text, f.readError(name, err)
}

// readError puts the file's whole path in err.
func (f folder) readError(name string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot read %s: %w", f.path(name), cause.Err)
	}
	return err
}

func (f folder) readYAML(name string, v any) error {
	text, err := f.readText(name)
	if err != nil {
		return err
	}
	return yamlfile.Decode(f.path(name), text, v)
}

// readPolicy reads a file that must exist, since its absence would silently switch rules off.
func (f folder) readPolicy(name string, v any) error {
	err := f.readYAML(name, v)
	if isMissing(err) {
		return fmt.Errorf("%s is missing; restore it, or create it empty if it should hold nothing", f.path(name))
	}
	return err
}

func (f folder) has(name string) bool {
	_, err := f.Lstat(name)
	return !isMissing(err)
}

func isMissing(err error) bool { return errors.Is(err, fs.ErrNotExist) }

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
		if err != nil && !isMissing(err) {
			return &textfile.WriteError{Path: f.path(e.name), Err: errors.Unwrap(err)}
		}
		files = append(files, textfile.Content{Path: f.path(e.name), Data: e.data})
	}
	return textfile.WriteAll(files, 0o644)
}

// walk visits the files outside the folders that skip names.
func (f folder) walk(skip func(folderName string) bool, visit func(name string) error) error {
	return fs.WalkDir(f.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return f.readError(name, err)
		}
		if !entry.IsDir() {
			return visit(name)
		}
		if name != "." && skip(path.Base(name)) {
			return fs.SkipDir
		}
		return nil
	})
}

// isGenerated reports whether a folder holds what tools put there, and not the repository's own files.
func isGenerated(folderName string) bool {
	return slices.Contains([]string{".git", "node_modules", "site-packages", "__pycache__"}, folderName)
}
