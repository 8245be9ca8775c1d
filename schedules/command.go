package schedules

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/text/escape"
)

// Command is the arguments of one doorman command, starting with poll, pull or report.
type Command []string

// separator stands between commands on a command line.
const separator = "--"

// ParseCommands reads the commands given after "--", and makes the paths in them absolute.
func ParseCommands(m host.Machine, words []string) ([]Command, error) {
	var commands []Command
	for len(words) > 0 {
		end := slices.Index(words, separator)
		if end < 0 {
			end = len(words)
		}
		if command := Command(words[:end]); len(command) > 0 {
			if err := command.checkUnattended(); err != nil {
				return nil, err
			}
			commands = append(commands, command.withAbsolutePaths(m))
		}
		words = words[min(end+1, len(words)):]
	}
	return commands, nil
}

func (c Command) checkUnattended() error {
	if !c.IsPoll() && c[0] != "pull" && c[0] != "report" {
		return fmt.Errorf("a job runs poll, pull or report, not %q", c[0])
	}
	if c.Has("--write") && c.Value("--only") != "revocations" {
		return errors.New("no unattended job approves a server: add --only revocations to --write, or propose with --pr or --commit")
	}
	for _, word := range c {
		// The address may follow a flag, as in --api=https://….
		start := max(strings.Index(word, "http"), 0)
		u, err := url.Parse(word[start:])
		if err == nil && u.User != nil && u.Scheme != "ssh" {
			return fmt.Errorf("the address on %s holds a credential, which job files and logs would show; "+
				"remove it and pass variables with --env-file", u.Hostname())
		}
	}
	return nil
}

// IsPoll tells a poll from a pull or a report.
func (c Command) IsPoll() bool { return c[0] == "poll" }

// Has reports whether the command has a flag.
func (c Command) Has(flag string) bool {
	return slices.ContainsFunc(c, func(word string) bool { return word == flag || strings.HasPrefix(word, flag+"=") })
}

// Value returns the last value given to a flag.
func (c Command) Value(flag string) string {
	last := ""
	for i, word := range c {
		if value, ok := strings.CutPrefix(word, flag+"="); ok {
			last = value
		} else if word == flag && i+1 < len(c) {
			last = c[i+1]
		}
	}
	return last
}

// With adds a flag to a poll that lacks it.
func (c Command) With(flag, value string) Command {
	if !c.IsPoll() || value == "" || c.Has(flag) {
		return c
	}
	return slices.Concat(c, Command{flag, value})
}

func (c Command) withAbsolutePaths(m host.Machine) Command {
	c = c.mapPaths(m.Abs)
	// What pull is given is a folder if one is there, and otherwise an address.
	if c[0] == "pull" && len(c) > 1 {
		if _, err := os.Stat(m.Abs(c[1])); err == nil {
			c[1] = m.Abs(c[1])
		}
	}
	return c
}

// mapPaths returns a copy in which each flag that names a file has a new value.
func (c Command) mapPaths(change func(string) string) Command {
	takesPath := []string{"--registry", "--config", "--grades", "--grades-dir"}
	var changed Command
	for i, word := range c {
		flag, value, joined := strings.Cut(word, "=")
		switch {
		case i > 0 && slices.Contains(takesPath, c[i-1]):
			changed = append(changed, change(word))
		case joined && slices.Contains(takesPath, flag):
			changed = append(changed, flag, change(value))
		default:
			changed = append(changed, word)
		}
	}
	return changed
}

// String returns the command as a line for a POSIX shell.
func (c Command) String() string { return "doorman " + escape.Join(c, escape.Shell) }

// checkVisible refuses the words that no job file can carry.
func checkVisible(words []string) error {
	for _, word := range words {
		if escape.Line(word) != word {
			return fmt.Errorf("%q holds a line break or an invisible character, which a job file cannot carry; rename it", word)
		}
	}
	return nil
}
