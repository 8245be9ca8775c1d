package schedules

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/doorman/doorman/internal/calendar"
)

// DefaultTimeout ends a run that hangs, which would otherwise keep every later one from starting.
const DefaultTimeout = time.Hour

// Job is what to run, and when. Its paths are absolute.
type Job struct {
	Name     Name
	When     calendar.Calendar
	Commands []Command
	Binary   string // doorman itself
	Dir      string // where the commands run
	EnvFile  string // optional; read at each run, so that no job file holds a token
	Home     string // the value of DOORMAN_HOME, if it has one
	Timeout  time.Duration
}

// commandLine is how another scheduler starts one run of the job.
func (j Job) commandLine(flags ...string) ([]string, error) {
	words := append([]string{j.Binary, "schedule", "run", "--once"}, flags...)
	words = append(words, "--name", string(j.Name), "--cron", j.When.Expression(), "--timezone", j.When.Zone(), "--dir", j.Dir)
	if j.EnvFile != "" {
		words = append(words, "--env-file", j.EnvFile)
	}
	if j.Home != "" {
		words = append(words, "--home", j.Home)
	}
	if j.Timeout != DefaultTimeout {
		words = append(words, "--timeout", j.Timeout.String())
	}
	for _, command := range j.Commands {
		words = append(words, separator)
		words = append(words, command...)
	}
	return words, checkVisible(words)
}

// Name tells one job from the others on a machine. It is safe as a file, unit or task name.
type Name string

const nameCharacters = "abcdefghijklmnopqrstuvwxyz0123456789-"

// ParseName checks a name that a person chose.
func ParseName(name string) (Name, error) {
	if name == "" || name[0] == '-' || len(name) > 60 || strings.Trim(name, nameCharacters) != "" {
		return "", fmt.Errorf("job name %q: use up to 60 lower-case letters, digits and hyphens", name)
	}
	return Name(name), nil
}

// label is the name among other programs' jobs.
func (n Name) label() string { return "doorman-" + string(n) }

// NameFor names the job of a project's registry after the project, and keeps projects of one name apart.
func NameFor(registry string) Name {
	project := filepath.Base(filepath.Dir(registry))
	words := strings.FieldsFunc(strings.ToLower(project), func(r rune) bool {
		return r == '-' || !strings.ContainsRune(nameCharacters, r)
	})
	slug := strings.Join(words, "-")
	sum := sha256.Sum256([]byte(registry))
	return Name(strings.TrimPrefix(fmt.Sprintf("%.30s-%x", slug, sum[:3]), "-"))
}
