package cli

import (
	"errors"

	"github.com/doorman/doorman/internal/file/textfile"
)

// Exit codes. An error that carries none is exitRefused.
const (
	exitFailed     = 1 // a check failed or a threshold was reached
	exitRefused    = 2 // bad usage, an invalid file or a refused request
	exitUnfinished = 3 // could not finish
)

type exitError struct {
	code int
	error
}

func (e exitError) Unwrap() error { return e.error }

// errReported marks an outcome that the command has already described.
var errReported = errors.New("already reported")

// exitWith ends a command with a code and no further message.
func exitWith(code int) error { return exitError{code, errReported} }

// unfinished marks err, if there is one, as a reason that the work could not be finished.
func unfinished(err error) error {
	if err == nil {
		return nil
	}
	return exitError{exitUnfinished, err}
}

func exitCode(err error) int {
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.code
	}
	if _, ok := errors.AsType[*textfile.WriteError](err); ok {
		return exitUnfinished
	}
	return exitRefused
}
