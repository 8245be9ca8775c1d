//go:build !linux

package textfile

// Room returns an empty buffer for up to size bytes.
func Room(size int) []byte { return make([]byte, 0, size) }
