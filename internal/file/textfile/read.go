// Package textfile reads the files that people save and replaces them atomically.
package textfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on a config or registry file.
const (
	MaxSize  = 128 << 20
	MaxDepth = 200
	// MaxPaths bounds the full names of all values together, which the YAML and TOML libraries spell out.
	MaxPaths = 16 << 20
)

// Reasons to refuse a file unread.
var (
	ErrTooLarge   = errors.New("larger than the limit of 128 MiB")
	ErrNotRegular = errors.New("not a regular file")
	ErrTooDeep    = errors.New("nested deeper than the limit of 200 levels")
	ErrLongPaths  = errors.New("its keys, written out in full for each value, pass the limit of 16 MiB")
)

// Read returns a file's text as UTF-8 without a byte order mark.
func Read(path string) ([]byte, error) {
	data, _, err := ReadBytes(path)
	if err != nil {
		return nil, err
	}
	return Decode(data)
}

// Decode turns saved bytes into UTF-8, as their byte order mark directs.
func Decode(data []byte) ([]byte, error) {
	// No mark starts lower, and copying a file of many megabytes would slow the gate.
	if len(data) > 0 && data[0] < 0xEF {
		return data, nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

// ReadBytes returns a regular file's exact bytes. It never waits on a FIFO or device.
func ReadBytes(path string) ([]byte, fs.FileInfo, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, &fs.PathError{Op: "read", Path: path, Err: ErrNotRegular}
	}
	if info.Size() > MaxSize {
		return nil, nil, &fs.PathError{Op: "read", Path: path, Err: ErrTooLarge}
	}
	buf := bytes.NewBuffer(make([]byte, 0, int(info.Size())+bytes.MinRead))
	_, err = buf.ReadFrom(io.LimitReader(f, MaxSize))
	return buf.Bytes(), info, err
}

// Line returns the 1-based line that holds a byte offset.
func Line(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(max(offset, 0), len(text))], []byte("\n"))
}
