package discovery

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/internal/identity"
)

// The variables that clients replace with the project's folder, and with the plugin's.
var (
	projectVariables = []string{"workspaceFolder", "workspaceRoot", "CLAUDE_PROJECT_DIR"}
	pluginVariables  = []string{"CLAUDE_PLUGIN_ROOT", "CURSOR_PLUGIN_ROOT", "PLUGIN_ROOT", "extensionPath", "__dirname"}
)

// resolveCommand fills in what a local server's command line says.
func (f *file) resolveCommand(s *Server, d *Definition) {
	l, trace := f.explainCommand(d, s.Project)
	s.Subject = l.Subject(s.Name)
	s.Package = l.Package()
	s.Packages = l.Packages
	s.URL = l.URL
	s.CommandLine = l.CommandLine
	if l.Identity.Kind() == identity.Package {
		s.Invocation = l.Invocation.With(s.EnvNames...)
	}
	d.addTrace(trace)
	for _, step := range trace.Steps {
		f.unwrappedWords += len(step)
	}
}

// explainCommand resolves a definition that applies to a project, or with "" to all.
func (f *file) explainCommand(d *Definition, project string) (launch.Launch, launch.Trace) {
	c := f.launchCommand(d, project)
	l, trace := launch.Explain(f.m, c)
	if !f.Format.IgnoresCwd || d.Cwd.IsZero() || project == "" {
		return l, trace
	}
	// This client may ignore cwd and start the server in the project. If the project has its own
	// script of that name, that is what would run, and it must not get the identity of the other.
	c.Cwd = project
	inProject, traceInProject := launch.Explain(f.m, c)
	if traceInProject.Script == trace.Script {
		return l, trace
	}
	if _, err := os.Stat(f.m.Abs(traceInProject.Script)); err != nil {
		return l, trace
	}
	return inProject, traceInProject
}

// launchCommand returns the process that the definition asks for.
func (f *file) launchCommand(d *Definition, project string) launch.Command {
	cwd := d.Cwd.Reveal()
	if base := cmp.Or(f.plugin.root, project); cwd != "" && base != "" && !launch.Rooted(cwd) {
		cwd = filepath.Join(base, cwd)
	}
	c := launch.Command{
		Argv:     d.Argv(),
		Env:      map[string]string{},
		EnvFile:  d.envFile(),
		Cwd:      cmp.Or(cwd, project),
		Project:  cmp.Or(project, f.session),
		Folders:  map[string]string{},
		ReadFile: f.read,
	}
	for _, variable := range d.Env {
		c.Env[variable.Name] = variable.Value.Reveal()
	}
	for _, name := range projectVariables {
		c.Folders[name] = project
	}
	for _, name := range pluginVariables {
		c.Folders[name] = cmp.Or(f.plugin.root, f.project)
	}
	return c
}

// addTrace gives the words met while unwrapping their lines. One that was
// split out of a longer word takes the line of the first such word.
func (d *Definition) addTrace(trace launch.Trace) {
	lines := map[string]int{}
	splitLine := d.Command.Line
	// Backwards, so that the first of equal words wins.
	for _, v := range slices.Backward(d.Words()) {
		lines[v.Reveal()] = v.Line
		if strings.Contains(v.Reveal(), " ") {
			splitLine = v.Line
		}
	}
	value := func(word string) Value { return NewValue(word, cmp.Or(lines[word], splitLine)) }
	values := func(words []string) []Value {
		all := slices.Grow([]Value(nil), len(words))
		for _, word := range words {
			all = append(all, value(word))
		}
		return all
	}
	for _, step := range trace.Steps {
		d.Steps = append(d.Steps, values(step))
	}
	d.ServerArgs = values(trace.ServerArgs)
	if trace.Target != "" {
		d.Target = value(trace.Target)
	}
}
