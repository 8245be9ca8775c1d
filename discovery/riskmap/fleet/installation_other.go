//go:build !darwin && !windows

package fleet

import (
	"os"
	"path/filepath"

	"github.com/doorman/doorman/internal/host"
)

// installation tells this system from others. Clones of one image share a machine-id, and containers have none.
func installation(m host.Machine, hostname string) string {
	id, _ := os.ReadFile(filepath.Join(m.Root, "/etc/machine-id"))
	return string(id) + hostname
}
