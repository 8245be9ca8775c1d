package schedules

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/doorman/doorman/internal/calendar"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/registry"
)

// CI is a repository's jobs on its forge: the nightly poll, and the check of each pull request.
type CI struct {
	Forge   Forge
	Root    string   // the repository's folder
	Branch  string   // its default branch
	Source  string   // a commit or tag of doorman's own source, as the forge spells it
	Runner  string   // the label or tag of the runners to use, or "" for the usual ones
	Launch  bool     // grade the repository's own local servers too
	Secrets []string // the variables that [[credential]] tables name
	// CommandSecrets are those that [[sources.command]] tables name. The check runs those programs too.
	CommandSecrets []string
}

// Forge is a service that runs a repository's jobs: [GitHub], [Gitea] or [GitLab].
type Forge interface {
	// NextSteps says what a person has to do before installed jobs run.
	NextSteps(c CI, job Job) []string
	files(w workflow) ([]File, error)
	// installed returns the paths of a job's files that are there, and refuses any that doorman did not write.
	installed(root string, name Name) ([]string, error)
}

// CIName names a repository's jobs unless a person chooses another.
const CIName Name = "nightly"

// sourcePattern matches a repository's web address without a login, then @ and a commit or tag.
const sourcePattern = `https?://[\w.:-]+/[\w./~-]+@\w[\w./+-]*`

// checkLabel names the check, and the status that branch rules should require.
func (n Name) checkLabel() string {
	if n == CIName {
		return "doorman-check"
	}
	return n.label() + "-check"
}

// workflow is what every forge's templates are filled with. Its commands run in Dir.
type workflow struct {
	CI
	name              Name
	when              calendar.Fields
	Label, CheckLabel string
	// Zone is "" for UTC.
	Cron, Zone, Dir string
	// Watched are the patterns of the paths whose change starts a poll.
	Watched                           []string
	Poll, Prepare, List, Grade, Check Command
}

// Files returns the files that define the nightly poll and the check.
func (c CI) Files(job Job, _ time.Time) ([]File, error) {
	if err := c.check(job); err != nil {
		return nil, err
	}
	fields, err := job.When.Fields()
	if err != nil {
		return nil, err
	}
	w := workflow{CI: c, name: job.Name, when: fields}
	w.Label = job.Name.label()
	w.CheckLabel = job.Name.checkLabel()
	w.Cron = cronExpression(fields)
	w.Zone = zoneOnRunner(job.When)
	w.Secrets = registry.Union(c.Secrets, c.CommandSecrets...)
	w.CommandSecrets = registry.Union(c.CommandSecrets)
	problems := w.setPaths(job)
	w.setCommands()
	words := slices.Concat([]string{w.Dir, c.Branch, c.Runner}, w.Watched, w.Poll)
	if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, "${{") }) {
		problems = append(problems, errors.New("a path or argument holds ${{, which the forge would evaluate; rename it"))
	}
	problems = append(problems, checkVisible(words))
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return c.Forge.files(w)
}

func (c CI) check(job Job) error {
	if len(job.Commands) > 1 || !job.Commands[0].Has("--pr") {
		return errors.New("a forge's job runs one command, `poll --pr`, since whatever else it wrote would vanish with its runner")
	}
	for _, name := range slices.Concat(c.Secrets, c.CommandSecrets) {
		if !isVariableName(name) {
			return fmt.Errorf("doorman.toml names the variable %q, which cannot be a job's secret; "+
				"use letters, digits and underscores", name)
		}
	}
	return nil
}

// zoneOnRunner is "" for UTC, which also stands in for this machine's zone.
func zoneOnRunner(when calendar.Calendar) string {
	if zone := when.Zone(); zone != calendar.Local && zone != "UTC" {
		return zone
	}
	return ""
}

// setPaths sets Dir, Poll and Watched, with paths that hold in any clone. It returns a problem for each one outside the repository.
func (w *workflow) setPaths(job Job) (problems []error) {
	inRepository := func(path string) string {
		rel, ok := host.Within(w.Root, path)
		if !ok {
			problems = append(problems, fmt.Errorf("%s is outside the repository %s, where a runner cannot read it; move it in", path, w.Root))
		}
		return filepath.ToSlash(rel)
	}
	w.Dir = inRepository(job.Dir)
	poll := job.Commands[0]
	w.Poll = poll.mapPaths(func(path string) string {
		pattern := globLiteral(inRepository(path))
		if path == poll.Value("--registry") || path == poll.Value("--grades-dir") {
			pattern += "/**"
		}
		w.Watched = append(w.Watched, pattern)
		rel, _ := filepath.Rel(job.Dir, path)
		return filepath.ToSlash(rel)
	})
	return problems
}

// globLiteral escapes what a filter of branches or paths would read as a pattern.
func globLiteral(s string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "+", `\+`, "[", `\[`, "]", `\]`, "!", `\!`).Replace(s)
}

// setCommands gives the other commands the registry and the settings of Poll.
func (w *workflow) setCommands() {
	dir, config := w.Poll.Value("--registry"), w.Poll.Value("--config")
	w.Prepare = Command{"poll", "--prepare"}.With("--registry", dir).With("--config", config)
	w.List = Command{"poll", "--list-local"}.With("--registry", dir).With("--config", config)
	w.Grade = Command{"grade", "--launch", "--format", "json"}
	w.Check = Command{"check", "--online", "--registry", dir}
	if config != "" {
		w.Grade = append(w.Grade, "--config", config)
		w.Check = append(w.Check, "--config", config)
	}
}

// Install writes the files. They take effect once they are on the default branch.
func (CI) Install(_ context.Context, _ Name, files []File) error { return writeFiles(files) }

// Remove deletes the files.
func (c CI) Remove(_ context.Context, name Name) (bool, error) {
	files, err := c.Forge.installed(c.Root, name)
	if err != nil {
		return false, err
	}
	return removeFiles(files...)
}
