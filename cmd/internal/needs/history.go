package needs

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"github.com/doorman/doorman/internal/host"
)

// maxFolderName is the length past which Claude Code cuts a folder's name and adds a hash.
const maxFolderName = 200

// findHistory returns the folder of transcripts for the first of some project
// folders that has one. If none has, it returns where the first one's would be.
func findHistory(m host.Machine, projects ...string) (dir string, found bool) {
	root := filepath.Join(m.Abs(cmp.Or(m.Getenv("CLAUDE_CONFIG_DIR"), "~/.claude")), "projects")
	for _, project := range projects {
		resolved, _ := filepath.EvalSymlinks(project)
		for _, path := range []string{project, cmp.Or(resolved, project)} {
			if dir, ok := historyFolder(root, folderName(path)); ok {
				return dir, true
			}
		}
	}
	return filepath.Join(root, folderName(projects[0])), false
}

// folderName spells a path as Claude Code does: a hyphen for each UTF-16 unit that is no ASCII letter or digit.
func folderName(path string) string {
	var name []byte
	for _, unit := range utf16.Encode([]rune(norm.NFC.String(path))) {
		if unit > 'z' || unit == '_' || !isWordByte(byte(unit)) {
			unit = '-'
		}
		name = append(name, byte(unit))
	}
	return string(name)
}

func historyFolder(root, name string) (string, bool) {
	if _, err := os.Stat(filepath.Join(root, name)); err == nil || len(name) <= maxFolderName {
		return filepath.Join(root, name), err == nil
	}
	entries, _ := os.ReadDir(root)
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !strings.HasPrefix(e.Name(), name[:maxFolderName]+"-") })
	if len(entries) != 1 {
		return "", false
	}
	return filepath.Join(root, entries[0].Name()), true
}

// ReadHistory counts the prompts in one transcript, or in the *.jsonl files directly in a folder.
func ReadHistory(path string) (*Tally, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the history: %w", err)
	}
	files := []string{path}
	if info.IsDir() {
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read the history: %w", err)
		}
		files = nil
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name(), ".jsonl") && !entry.IsDir() {
				files = append(files, filepath.Join(path, entry.Name()))
			}
		}
	}
	tally, lines := &Tally{}, newLineReader()
	for _, file := range files {
		if err := tally.readFile(file, lines); err != nil {
			tally.Unreadable = append(tally.Unreadable, err)
		}
	}
	return tally, nil
}

func (t *Tally) readFile(path string, lines *lineReader) error {
	// Opening a FIFO would wait for ever.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	t.Files++
	lines.reset(transform.NewReader(bufio.NewReaderSize(file, keptEnd), unicode.BOMOverride(transform.Nop)))
	for number := 1; ; number++ {
		line, err := lines.next()
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		// The decoder's message may quote the line, so only the place is kept.
		if p, bad := promptIn(line); bad != nil {
			if t.BadLines++; t.FirstBadLine == "" {
				t.FirstBadLine = fmt.Sprintf("%s:%d", path, number)
			}
		} else if p.text != "" {
			t.count(p.text, cmp.Or(p.session, path))
		}
		if err != nil {
			return nil
		}
	}
}
