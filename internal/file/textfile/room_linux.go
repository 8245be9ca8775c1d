package textfile

import "syscall"

// Room returns an empty buffer for up to size bytes. A large one asks for huge
// pages, since faulting in small ones takes longer than the read that fills them.
func Room(size int) []byte {
	room := make([]byte, size)
	if size >= 4<<20 {
		_ = syscall.Madvise(room, syscall.MADV_HUGEPAGE) // only advice
	}
	return room[:0]
}
