//go:build unix

package probe

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

// group is a server's process and all that it starts.
type group struct {
	id   int
	home string
}

func startGroup(cmd *exec.Cmd, home string) (group, error) {
	// A session of its own also keeps the server from the user's terminal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return group{}, err
	}
	return group{id: cmd.Process.Pid, home: home}, nil
}

func (g group) terminate() { _ = syscall.Kill(-g.id, syscall.SIGTERM) }

func (g group) kill() {
	_ = syscall.Kill(-g.id, syscall.SIGKILL)
	if g.home != "" {
		killDetached(g.home)
	}
}

// killDetached ends the children that have left the group. Where there is a /proc they
// are known by the home that was made for this run, which no other process has.
func killDetached(home string) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		environ, _ := os.ReadFile("/proc/" + entry.Name() + "/environ")
		if strings.Contains("\x00"+string(environ), "\x00HOME="+home+"\x00") {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}
