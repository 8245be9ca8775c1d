//go:build !unix

package registry

import (
	"io/fs"
	"time"
)

// changedAt is the time of a file's last write.
func changedAt(_ string, info fs.FileInfo) time.Time { return info.ModTime() }
