//go:build !linux

package sandbox

import (
	"context"
	"os"
)

// wardenProcess is never started, since only Linux has a sandbox.
type wardenProcess struct{}

func startWarden(bool) (*wardenProcess, error)         { return nil, errNotLinux }
func (*wardenProcess) send(request, ...*os.File) error { return errNotLinux }
func (*wardenProcess) reply() (reply, error)           { return reply{}, errNotLinux }
func (*wardenProcess) kill()                           {}
func (*wardenProcess) close()                          {}

func scopesSockets() bool { return false }

func (*Sandbox) prove(context.Context) error { return errNotLinux }
