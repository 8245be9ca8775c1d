package decisionlog

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// Log is the path of the file that takes every new decision.
type Log string

// Of returns the user's log.
func Of(m host.Machine) Log { return Log(m.State("decisions.jsonl")) }

// Append adds a record.
func (l Log) Append(r Record) error {
	line, err := json.Marshal(r, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	if isFull(l.current()) {
		// The record matters more than the bound, and the next one tries again.
		_ = l.rotate()
	}
	return appendLines(l.current(), append(line, '\n'))
}

// appendLines makes one write, so that gates running side by side do not mix their lines.
func appendLines(path string, lines []byte) error {
	f, err := openToAppend(path)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(path), 0o755) == nil {
		f, err = openToAppend(path)
	}
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return errors.Join(err, textfile.ErrNotRegular)
	}
	// A write that was cut short must not take this record with it.
	if endsMidLine(f, info.Size()) {
		lines = append([]byte{'\n'}, lines...)
	}
	_, err = f.Write(lines)
	return err
}

func openToAppend(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o600)
}

func endsMidLine(f *os.File, size int64) bool {
	last := make([]byte, 1)
	n, _ := f.ReadAt(last, size-1)
	return n == 1 && last[0] != '\n'
}
