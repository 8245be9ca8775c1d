//go:build unix

package textfile

import (
	"cmp"
	"os"
	"syscall"
)

// KeepOwner gives staged content the owner and group of the file that it replaces, as root must for a user's file.
func (s Staged) KeepOwner() error {
	var replaced, staged syscall.Stat_t
	if err := cmp.Or(syscall.Stat(s.path, &replaced), syscall.Stat(s.temp, &staged)); err != nil {
		return cannotWrite(s.path, err)
	}
	// A file's owner may be unable to give it its group, which is then no reason to refuse.
	if err := os.Lchown(s.temp, int(replaced.Uid), int(replaced.Gid)); err != nil && staged.Uid != replaced.Uid {
		return cannotWrite(s.path, err)
	}
	return nil
}
