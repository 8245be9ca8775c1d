//go:build unix

package proxy

import "syscall"

// ownGroup lets a signal reach the server behind a launcher such as npx.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func (c *child) signal(sig syscall.Signal) { _ = syscall.Kill(-c.Process.Pid, sig) }
