package agent

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/doorman/doorman/cmd/internal/agent/python"
)

// sources is the Python in which prompts and tools are looked for.
type sources struct {
	modules []*python.Module
	// unread has an error for each file that could not be read or parsed.
	unread []error
}

// readSources parses the repository's Python, less its tests and the files that the profile ignores.
func (w *Workspace) readSources() (sources, error) {
	var all sources
	skip := func(folderName string) bool { return isGenerated(folderName) || strings.HasPrefix(folderName, ".") }
	err := w.repo.walk(skip, func(file string) error {
		if path.Ext(file) != ".py" || isTest(file) || w.isEnvironmentScript(file) || w.profile.Ignore.coversFile(file) {
			return nil
		}
		m, err := w.module(file)
		if err != nil {
			unread := fmt.Errorf("%w; its prompts and tools cannot be checked, so mend it, or %s", err, howToIgnore(file))
			all.unread = append(all.unread, unread)
		}
		if m != nil {
			all.modules = append(all.modules, m)
		}
		return nil
	})
	return all, err
}

func (s sources) failUnread(r *Result) {
	for _, err := range s.unread {
		r.fail("%v", err)
	}
}

func isTest(file string) bool {
	parts := strings.Split(file, "/")
	if slices.Contains(parts, "tests") || slices.Contains(parts, "test") {
		return true
	}
	base := path.Base(file)
	return strings.HasPrefix(base, "test_") || strings.HasSuffix(base, "_test.py")
}

// isEnvironmentScript finds what a virtual environment keeps outside site-packages, such as venv/bin/activate_this.py.
func (w *Workspace) isEnvironmentScript(file string) bool {
	dir := path.Dir(file)
	return slices.Contains([]string{"bin", "Scripts"}, path.Base(dir)) && w.repo.has(path.Join(path.Dir(dir), "pyvenv.cfg"))
}
