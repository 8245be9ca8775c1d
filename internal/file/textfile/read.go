// Package textfile reads the files that people save and replaces them atomically.
package textfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// Limits on a config or registry file.
const (
	MaxSize  = 128 << 20
	MaxDepth = 200
	// MaxPaths bounds the full names of all values together, which the YAML and TOML libraries spell out.
	MaxPaths = 16 << 20
)

// LockFlags open a lock file, and do not wait on a FIFO in its place.
const LockFlags = os.O_CREATE | os.O_RDONLY | syscall.O_NONBLOCK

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
	if err := checkReadable(path, info); err != nil {
		return nil, nil, err
	}
	buf := bytes.NewBuffer(make([]byte, 0, int(info.Size())+bytes.MinRead))
	_, err = buf.ReadFrom(io.LimitReader(f, MaxSize))
	return buf.Bytes(), info, err
}

// ReadIn is Read for a file of fsys.
func ReadIn(fsys fs.FS, name string) ([]byte, error) {
	data, err := ReadBytesIn(fsys, name)
	if err != nil {
		return nil, err
	}
	return Decode(data)
}

// ReadBytesIn is ReadBytes for a file of fsys, such as that of an os.Root.
func ReadBytesIn(fsys fs.FS, name string) ([]byte, error) {
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return nil, err
	}
	if err := checkReadable(name, info); err != nil {
		return nil, err
	}
	return fs.ReadFile(fsys, name)
}

func checkReadable(path string, info fs.FileInfo) error {
	if !info.Mode().IsRegular() {
		return &fs.PathError{Op: "read", Path: path, Err: ErrNotRegular}
	}
	if info.Size() > MaxSize {
		return &fs.PathError{Op: "read", Path: path, Err: ErrTooLarge}
	}
	return nil
}

// Line returns the 1-based line that holds a byte offset.
func Line(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(max(offset, 0), len(text))], []byte("\n"))
}
