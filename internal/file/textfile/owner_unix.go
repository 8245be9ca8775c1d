//go:build unix

package textfile

import (
	"os"
	"syscall"
)

// KeepOwner gives staged content the owner and group of the file that it replaces, as root must for a user's file.
func (s Staged) KeepOwner() error {
	var replaced, staged syscall.Stat_t
	isNew := syscall.Stat(s.path, &replaced) != nil
	if isNew || syscall.Stat(s.temp, &staged) == nil && staged.Uid == replaced.Uid && staged.Gid == replaced.Gid {
		return nil
	}
	if err := os.Lchown(s.temp, int(replaced.Uid), int(replaced.Gid)); err != nil && staged.Uid != replaced.Uid {
		return cannotWrite(s.path, err)
	}
	return nil
}
