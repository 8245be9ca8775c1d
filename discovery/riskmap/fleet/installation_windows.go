package fleet

import (
	"fmt"
	"os"
	"syscall"

	"github.com/doorman/doorman/internal/host"
)

// installation is the host name with the instant at which the home folder was made, which nobody else can guess.
func installation(m host.Machine, hostname string) string {
	info, err := os.Stat(m.Home)
	if err != nil {
		return hostname
	}
	return fmt.Sprint(hostname, info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds())
}
