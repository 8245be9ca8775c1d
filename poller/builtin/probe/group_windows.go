package probe

import (
	"errors"
	"os/exec"

	"golang.org/x/sys/windows"
)

// group is a job object that holds a server's process and all that it starts.
type group struct{ job windows.Handle }

func startGroup(cmd *exec.Cmd, _ string) (group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return group{}, err
	}
	if err := cmd.Start(); err != nil {
		return group{}, errors.Join(err, windows.CloseHandle(job))
	}
	var assigned error
	err = cmd.Process.WithHandle(func(handle uintptr) { assigned = windows.AssignProcessToJobObject(job, windows.Handle(handle)) })
	if err := errors.Join(err, assigned); err != nil {
		return group{}, errors.Join(err, cmd.Process.Kill(), cmd.Wait(), windows.CloseHandle(job))
	}
	return group{job}, nil
}

// terminate does nothing: Windows has no signal that asks a process to end.
func (group) terminate() {}

func (g group) kill() {
	_ = windows.TerminateJobObject(g.job, 1)
	_ = windows.CloseHandle(g.job)
}
