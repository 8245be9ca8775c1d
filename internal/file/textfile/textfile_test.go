package textfile_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/test/testenv"
)

func TestReadDecodesWhatPeopleSave(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	for _, saved := range []string{"é1", "\xef\xbb\xbfé1", "\xff\xfe\xe9\x001\x00", "\xfe\xff\x00\xe9\x001"} {
		testenv.WriteFile(t, path, saved)
		if text, err := textfile.Read(path); string(text) != "é1" {
			t.Errorf("%q reads as %q, %v", saved, text, err)
		}
	}
}

func TestReadRefusesByName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	testenv.WriteFile(t, path, "")
	if err := os.Truncate(path, textfile.MaxSize+1); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]error{path: textfile.ErrTooLarge, t.TempDir(): textfile.ErrNotRegular} {
		if _, err := textfile.Read(path); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestWriteKeepsLinksAndModes(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	testenv.WriteFile(t, target, "old")
	if err := os.Symlink(target, link); err != nil {
		t.Skip("needs symlinks")
	}
	before, _ := os.Stat(target)
	if err := textfile.Write(link, []byte("new"), 0o644); err != nil {
		t.Fatal(err)
	}
	text, after, _ := textfile.ReadBytes(target)
	if left, _ := os.ReadDir(dir); string(text) != "new" || after.Mode() != before.Mode() || len(left) != 2 {
		t.Errorf("got %q with mode %v among %v", text, after.Mode(), left)
	}
}

func TestSweepRemovesOnlyStagedFiles(t *testing.T) {
	dir := t.TempDir()
	testenv.WriteFile(t, filepath.Join(dir, ".notes.2026.tmp"), "mine")
	if _, err := textfile.Stage(filepath.Join(dir, "list.json"), []byte("{}"), 0o644); err != nil {
		t.Fatal(err)
	}
	textfile.Sweep(dir)
	if left, _ := os.ReadDir(dir); len(left) != 1 || left[0].Name() != ".notes.2026.tmp" {
		t.Errorf("left %v", left)
	}
}

// On Windows, an open file cannot be replaced.
func TestWriteWaitsForAReader(t *testing.T) {
	// Wine 8 cannot remove a folder with files in it as t.TempDir does.
	reader, err := os.CreateTemp("", "read")
	testenv.Must(t, err)
	defer os.Remove(reader.Name())
	closed := make(chan error)
	time.AfterFunc(200*time.Millisecond, func() { closed <- reader.Close() })
	testenv.Must(t, textfile.Write(reader.Name(), []byte("new"), 0o600))
	testenv.Must(t, <-closed)
	if text, err := textfile.Read(reader.Name()); string(text) != "new" {
		t.Errorf("the file holds %q, error %v", text, err)
	}
}
