package fleet

import (
	"fmt"
	"syscall"

	"github.com/doorman/doorman/internal/host"
)

// installation is the instant at which the home folder was made: a Mac's host name changes with the network.
func installation(m host.Machine, hostname string) string {
	var info syscall.Stat_t
	if syscall.Stat(m.Home, &info) != nil {
		return hostname
	}
	return fmt.Sprint(info.Birthtimespec.Nano())
}
