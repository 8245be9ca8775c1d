package proxy

import "syscall"

func ownGroup() *syscall.SysProcAttr { return nil }

// signal kills the server, since Windows has no gentler way.
func (c *child) signal(syscall.Signal) { _ = c.Process.Kill() }
