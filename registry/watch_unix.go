//go:build unix

package registry

import (
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

// changedAt is the time of a file's last change of any kind, which no program can set back.
func changedAt(path string, info fs.FileInfo) time.Time {
	var status unix.Stat_t
	if unix.Stat(path, &status) != nil {
		return info.ModTime()
	}
	return time.Unix(status.Ctim.Unix())
}
