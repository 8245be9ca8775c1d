package decisionlog

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// MaxSize is the size at which the log's file is set aside, in the place of the one before it.
const MaxSize = 2 << 20

// Log is the path of a decision log.
type Log string

// Of returns the user's log.
func Of(m host.Machine) Log { return Log(m.State("decisions.jsonl")) }

func (l Log) previous() string { return string(l) + ".1" }

// Append adds a record in one write, so that gates running side by side do not mix their lines.
func (l Log) Append(r Record) error {
	line, err := json.Marshal(r, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	if l.full() {
		if err := l.rotate(); err != nil {
			return err
		}
	}
	f, err := l.open()
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(string(l)), 0o755) == nil {
		f, err = l.open()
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
		line = append([]byte{'\n'}, line...)
	}
	_, err = f.Write(append(line, '\n'))
	return err
}

func endsMidLine(f *os.File, size int64) bool {
	last := make([]byte, 1)
	n, _ := f.ReadAt(last, size-1)
	return n == 1 && last[0] != '\n'
}

func (l Log) open() (*os.File, error) {
	return os.OpenFile(string(l), os.O_RDWR|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o600)
}

func (l Log) full() bool {
	info, err := os.Stat(string(l))
	return err == nil && info.Size() >= MaxSize
}

// rotate never waits: a gate that finds another one rotating has nothing to do.
func (l Log) rotate() error {
	lock := flock.New(string(l)+".lock", flock.SetFlag(textfile.LockFlags))
	defer lock.Close()
	held, err := lock.TryLock()
	if !held || !l.full() {
		return err
	}
	return os.Rename(string(l), l.previous())
}

// Read returns the records, oldest first, and the number of lines that are not records.
func (l Log) Read() (records []Record, damaged int, err error) {
	for _, path := range []string{l.previous(), string(l)} {
		text, err := textfile.Read(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, 0, err
		}
		for line := range bytes.Lines(text) {
			var r Record
			if json.Unmarshal(line, &r) == nil && r.ID != "" {
				records = append(records, r)
			} else if len(bytes.TrimSpace(line)) > 0 {
				damaged++
			}
		}
	}
	return records, damaged, nil
}
