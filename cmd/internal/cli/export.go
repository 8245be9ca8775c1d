package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/file/tree"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/export"
)

func exportCommand(a *app) *cobra.Command {
	var dir, output string
	var names []string
	for _, f := range export.Formats() {
		names = append(names, f.Client)
	}
	cmd := &cobra.Command{
		Use:   "export " + strings.Join(names, "|"),
		Short: "Write a client's own allowlist from the registry",
		Long: `Write the list with which a client refuses to start other servers, from the
registries in force here. It never admits more than they do: what the client's
format cannot express is left out, and named on stderr.

With --output, the list is merged into the client's file, which keeps its other
settings and comments. On Linux that file is:

  claude-code  /etc/claude-code/managed-settings.json
  copilot      /etc/github-copilot/managed-settings.json
  codex        /etc/codex/requirements.toml
  gemini       /etc/gemini-cli/settings.json`,
		Example:   "  doorman export claude-code\n  doorman export codex --registry registry --output requirements.toml",
		ValidArgs: names,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || !slices.Contains(names, args[0]) {
				return errors.New("name one client: " + strings.Join(names, ", ") + "; for others there are `doorman install` and `doorman proxy`")
			}
			return a.export(export.Formats()[slices.Index(names, args[0])], dir, output)
		},
	}
	registryFlag(cmd, &dir)
	cmd.Flags().StringVarP(&output, "output", "o", "", "merge the list into `FILE`")
	return cmd
}

func (a *app) export(format export.Format, dir, output string) error {
	registries, err := a.exported(dir)
	if err != nil {
		return err
	}
	toFile := output != "" && output != "-"
	var existing []byte
	if toFile {
		if existing, err = a.nativeFile(format, output); err != nil {
			return err
		}
	}
	text, notes, err := format.Export(export.Input{Registries: registries, Now: a.now(), Resolve: a.resolveAnywhere}, existing)
	if err != nil {
		return fmt.Errorf("%s: %w; it was left as it is", output, err)
	}
	for _, note := range notes {
		a.note("%s", note)
	}
	switch {
	case !toFile:
		_, err = a.stdout.Write(text)
		return unfinished(err)
	case bytes.Equal(text, existing):
		a.note("%s is up to date", output)
	default:
		if err = textfile.Write(a.machine.Abs(output), text, 0o644); err == nil {
			a.note("wrote %s", output)
		}
	}
	return err
}

// nativeFile returns the text of a client's file, which is empty if there is none.
func (a *app) nativeFile(format export.Format, name string) ([]byte, error) {
	text, err := textfile.Read(a.machine.Abs(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// These parsers' errors give a line and quote nothing, and the file may hold secrets.
	fault := tree.CheckJSON(text)
	if format.TOML {
		_, fault = tree.TOML(text)
	}
	if fault != nil {
		return nil, fmt.Errorf("%s:%d: %s; it was left as it is", name, fault.Line, fault.Cause)
	}
	return text, nil
}

// exported returns the registry in dir, or else those in force. All must be readable, since any may deny.
func (a *app) exported(dir string) (registry.Set, error) {
	if dir != "" {
		r, err := registry.Load(registry.At(a.machine, dir))
		if err != nil {
			return registry.Set{}, err
		}
		return r.Alone(), nil
	}
	registries := a.session().Registries()
	err := registries.Err
	if err == nil && len(registries.Layers) == 0 {
		err = fmt.Errorf("%w here; run `doorman pull`, or name one with --registry", registry.ErrMissing)
	}
	for _, layer := range registries.Layers {
		if layer.Ignored != "" {
			a.note("only the denials of %s count: %s", a.machine.Tilde(layer.Dir), layer.Ignored)
		}
	}
	return registries, err
}

// resolveAnywhere resolves a command line in a folder that is no project's, since a native list admits it in every folder.
func (a *app) resolveAnywhere(argv []string) (identity.Subject, []string) {
	l := launch.Resolve(a.machine, launch.Command{Argv: argv, Cwd: "/nonexistent", ReadFile: func(string) ([]byte, error) { return nil, fs.ErrNotExist }})
	return l.Subject(""), l.CommandLine
}
