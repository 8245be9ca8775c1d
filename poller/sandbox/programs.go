package sandbox

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// interpreter says which files beside a program's own it needs.
type interpreter struct {
	// parts are patterns in the folder above the program's.
	parts []string
	// askPath are the arguments that make it print its own path.
	askPath []string
}

func interpreterOf(program string) interpreter {
	switch stem(program) {
	case "node":
		return interpreter{parts: []string{"include/node"}, askPath: []string{"-p", "process.execPath"}}
	case "python":
		return interpreter{
			parts:   []string{"lib/python3*", "lib64/python3*", "pyvenv.cfg"},
			askPath: []string{"-I", "-S", "-c", "import sys; print(sys.executable)"},
		}
	case "ruby":
		return interpreter{parts: []string{"lib/ruby"}, askPath: []string{"-e", "puts RbConfig.ruby"}}
	case "java":
		return interpreter{parts: []string{"lib/modules", "lib/server", "lib/security", "lib/*.cfg", "lib/*.dat", "conf/security"}}
	}
	return interpreter{}
}

// stem is a program's name without its version: python for /usr/bin/python3.12.
func stem(program string) string { return strings.TrimRight(filepath.Base(program), "0123456789.") }

// Program returns the path of the program that a box runs for a name, which is the same inside and outside.
// It sees through the shims of pyenv, volta, asdf and the like.
func (s *Sandbox) Program(ctx context.Context, name string) (string, error) {
	return s.find(ctx, name, nil)
}

func (s *Sandbox) find(ctx context.Context, name string, beside []string) (string, error) {
	path := filepath.SplitList(s.machine.Getenv("PATH"))
	folders := path
	if filepath.IsAbs(name) {
		folders = []string{filepath.Dir(name)}
	} else if name == "npm" || name == "npx" {
		folders = slices.Concat(beside, folders)
	}
	program, found := lookPath(filepath.Base(name), folders)
	if !found {
		return "", fmt.Errorf("found no program %s", name)
	}
	// A shim runs outside the sandbox, so it must be the user's own and not one that a config names.
	onPath := slices.ContainsFunc(path, func(folder string) bool { return filepath.Clean(folder) == filepath.Dir(program) })
	if !onPath || interpreterOf(program).askPath == nil || !isShim(program) {
		return program, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.behindShim[program] == "" {
		behind, err := askPath(ctx, s.machine, program)
		if err != nil {
			return "", fmt.Errorf("cannot tell which %s the shim %s runs: %w", name, program, err)
		}
		s.behindShim[program] = behind
	}
	return s.behindShim[program], nil
}

// lookPath skips relative folders, which would let a checkout supply the program.
func lookPath(name string, folders []string) (string, bool) {
	for _, folder := range folders {
		path := filepath.Join(folder, name)
		if _, err := exec.LookPath(path); err == nil && filepath.IsAbs(path) {
			return path, true
		}
	}
	return "", false
}

// isShim reports a script, or a link to a program of another name.
func isShim(program string) bool {
	if stem(textfile.Resolved(program)) != stem(program) {
		return true
	}
	file, err := os.Open(program)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 2))
	return string(start) == "#!"
}

// askPath runs the user's own shim, in a folder where no project chooses the version.
func askPath(ctx context.Context, m host.Machine, shim string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, shim, interpreterOf(shim).askPath...)
	cmd.Dir = "/"
	cmd.Env = []string{}
	for name, value := range m.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	output, err := cmd.Output()
	if err != nil {
		return "", err
	}
	return exec.LookPath(strings.TrimSpace(string(output)))
}

// showProgram shows a program and what it needs, but not the rest of its prefix,
// which may be ~/.local and may hold etc/npmrc.
func (p *plan) showProgram(program string) {
	resolved := textfile.Resolved(program)
	if above, _, found := strings.Cut(resolved, "/node_modules/npm/"); found {
		p.show(above + "/node_modules/npm")
	}
	p.show(program)
	parts := interpreterOf(resolved).parts
	if parts == nil {
		return
	}
	for _, path := range []string{program, resolved} {
		prefix := filepath.Dir(filepath.Dir(path))
		if prefix == "/" || prefix == "/usr" || prefix == "/usr/local" {
			continue
		}
		for _, pattern := range append(parts, "lib/*.so", "lib/*.so.*") {
			p.showAll(prefix, pattern)
		}
	}
}
