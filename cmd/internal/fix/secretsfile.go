package fix

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/discovery/configedit"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/registry"
)

// A secretsFile is a shell script that exports variables. Lines are only ever added to it.
type secretsFile struct {
	machine host.Machine
	path    string
	content []byte
	// values has each variable that the file sets or is about to set. exported are those that it already exports.
	values   map[string]string
	exported map[string]bool
}

func openSecretsFile(scan Scan, path string) (*secretsFile, error) {
	f := &secretsFile{machine: scan.Machine, path: scan.Machine.Abs(path), values: map[string]string{}, exported: map[string]bool{}}
	if err := f.open(scan); err != nil {
		return nil, fmt.Errorf("--secrets %s: %w; nothing was changed", path, err)
	}
	return f, nil
}

func (f *secretsFile) open(scan Scan) error {
	if f.machine.OS == "windows" {
		return errors.New("moving secrets is not supported on Windows, whose shells cannot load the file")
	}
	target := textfile.Resolved(f.path)
	if slices.ContainsFunc(scan.Map.Sources(), func(config string) bool { return textfile.Resolved(config) == target }) {
		return errors.New("it is one of the configs, so name another file")
	}
	if repo, err := git.Open(registry.Location{Dir: filepath.Dir(target)}); err == nil && !repo.Ignores(target) {
		return errors.New("git could commit it, so name a file outside the repository or add it to .gitignore")
	}
	info, err := os.Stat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !textfile.Exists(f.path): // a broken link exists
		return nil
	case err != nil:
		return textfile.Cause(err)
	case info.Mode().IsRegular() && info.Mode()&0o077 != 0:
		return errors.New("other users can open it, so run chmod 600 on it or name a new file")
	}
	f.content, _, err = textfile.ReadBytes(f.path)
	if err != nil {
		return textfile.Cause(err)
	}
	return f.parse()
}

// parse notes the variables that the file sets. Its errors quote nothing of it.
func (f *secretsFile) parse() error {
	script, err := syntax.NewParser().Parse(bytes.NewReader(f.content), "")
	if err != nil {
		var at syntax.ParseError
		errors.As(err, &at)
		return fmt.Errorf("a shell cannot read line %d, so repair that or name a new file", at.Pos.Line())
	}
	for _, statement := range script.Stmts {
		declaration, isDeclaration := statement.Cmd.(*syntax.DeclClause)
		exports := isDeclaration && declaration.Variant.Value == "export"
		syntax.Walk(statement, func(node syntax.Node) bool {
			if assignment, ok := node.(*syntax.Assign); ok && assignment.Name != nil && !assignment.Naked {
				// A value that needs a command to be run comes out as "", which no secret equals.
				f.values[assignment.Name.Value], _ = expand.Literal(nil, assignment.Value)
				f.exported[assignment.Name.Value] = exports
			}
			return true
		})
	}
	return nil
}

// claim gives a variable a value, unless the file or this environment has another for it.
func (f *secretsFile) claim(name, value string) bool {
	inFile, isInFile := f.values[name]
	inEnvironment := f.machine.Getenv(name)
	if isInFile && inFile != value || inEnvironment != "" && inEnvironment != value {
		return false
	}
	f.values[name] = value
	return true
}

// variableFor claims a variable. Its prefix keeps other programs from finding a server's key under a name that they read.
func (f *secretsFile) variableFor(suggested, value string) string {
	first := "MCP_" + strings.TrimPrefix(suggested, "MCP_")
	name := first
	for n := 2; !f.claim(name, value); n++ {
		name = fmt.Sprintf("%s_%d", first, n)
	}
	return name
}

// save adds the claimed variables that the file does not export yet.
func (f *secretsFile) save(names []string) error {
	missing := slices.DeleteFunc(registry.Union(names), func(name string) bool { return f.exported[name] })
	if len(missing) == 0 {
		return nil
	}
	content, _, _ := textfile.ReadBytes(f.path)
	if !bytes.Equal(content, f.content) {
		return &textfile.WriteError{Path: f.path, Err: configedit.ErrChanged}
	}
	if len(content) > 0 && !bytes.HasSuffix(content, []byte("\n")) {
		content = append(content, '\n')
	}
	for _, name := range missing {
		content = fmt.Appendf(content, "export %s='%s'\n", name, strings.ReplaceAll(f.values[name], "'", `'\''`))
	}
	// A killed run may have left a copy of the secrets.
	textfile.SweepBeside(f.path)
	if err := textfile.Write(f.path, content, 0o600); err != nil {
		return err
	}
	f.content = content
	for _, name := range missing {
		f.exported[name] = true
	}
	return nil
}
