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
	"unicode/utf8"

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
		if c := byte(unit); unit < utf8.RuneSelf && (isLetter(c) || isDigit(c)) {
			name = append(name, c)
		} else {
			name = append(name, '-')
		}
	}
	return string(name)
}

// historyFolder finds the folder of that name or, for a name that is too long, the only one that was cut from it.
func historyFolder(root, name string) (string, bool) {
	dir := filepath.Join(root, name)
	if _, err := os.Stat(dir); err == nil {
		return dir, true
	}
	if len(name) <= maxFolderName {
		return "", false
	}
	prefix := name[:maxFolderName] + "-"
	entries, _ := os.ReadDir(root)
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !strings.HasPrefix(e.Name(), prefix) })
	if len(entries) != 1 {
		return "", false
	}
	return filepath.Join(root, entries[0].Name()), true
}

// ReadHistory counts the prompts in one transcript, or in the *.jsonl files directly in a folder.
func ReadHistory(path string) (*Tally, error) {
	files, err := transcriptsAt(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the history: %w", err)
	}
	tally := &Tally{}
	lines := newLineReader()
	for _, file := range files {
		if err := tally.readFile(file, lines); err != nil {
			tally.Unreadable = append(tally.Unreadable, err)
		}
	}
	return tally, nil
}

func transcriptsAt(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".jsonl") && !entry.IsDir() {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	return files, nil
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
	// A file with a byte order mark may be in UTF-16.
	asUTF8 := transform.NewReader(bufio.NewReaderSize(file, keptEnd), unicode.BOMOverride(transform.Nop))
	lines.reset(asUTF8)
	for number := 1; ; number++ {
		line, err := lines.next()
		isLast := errors.Is(err, io.EOF)
		if err != nil && !isLast {
			return err
		}
		t.readLine(line, path, number)
		if isLast {
			return nil
		}
	}
}

func (t *Tally) readLine(line []byte, path string, number int) {
	p, err := promptIn(line)
	if err != nil {
		// The decoder's message may quote the line, so only the place is kept.
		t.BadLines++
		if t.FirstBadLine == "" {
			t.FirstBadLine = fmt.Sprintf("%s:%d", path, number)
		}
		return
	}
	if p.text != "" {
		t.count(p.text, cmp.Or(p.session, path))
	}
}
