package systems

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/doorman/doorman/internal/test/testenv"
)

// A system is a scratch home on some operating system, with doorman in a folder whose name has a space.
type system struct {
	*testing.T
	os string
	// home is the path by which the test knows the folder, and ownHome the one by which the system's programs do.
	home, ownHome string
	// runner starts the system's programs, unless they run as they are.
	runner []string
	env    []string
}

func thisSystem(t *testing.T) *system {
	home, err := filepath.EvalSymlinks(t.TempDir())
	testenv.Must(t, err)
	s := &system{T: t, os: runtime.GOOS, home: home, ownHome: home}
	s.env = []string{"HOME=" + home, "USERPROFILE=" + home, "APPDATA=" + filepath.Join(home, "AppData", "Roaming"), "GIT_CONFIG_NOSYSTEM=1"}
	// Windows starts no shell and opens no socket without these.
	for _, name := range []string{"PATH", "PATHEXT", "SystemRoot", "ComSpec", "TEMP", "TMP"} {
		if value, ok := os.LookupEnv(name); ok {
			s.env = append(s.env, name+"="+value)
		}
	}
	return s
}

// program returns the path in the home of a program with a name.
func (s *system) program(name string) string {
	if s.os == "windows" {
		name += ".exe"
	}
	return "my tools/" + name
}

// own returns a path in the home as the system's programs write it.
func (s *system) own(name string) string {
	if s.os == "windows" {
		return s.ownHome + `\` + strings.ReplaceAll(name, "/", `\`)
	}
	return filepath.Join(s.ownHome, name)
}

func (s *system) write(name, text string) { testenv.WriteFile(s, filepath.Join(s.home, name), text) }

func (s *system) read(name string) string {
	text, err := os.ReadFile(filepath.Join(s.home, name))
	testenv.Must(s, err)
	return string(text)
}

// build runs a go command that writes one of the system's programs.
func (s *system) build(name string, command ...string) {
	out := filepath.Join(s.home, s.program(name))
	last := len(command) - 1
	cmd := exec.CommandContext(s.Context(), "go", append(command[:last:last], "-o", out, command[last])...)
	cmd.Dir, cmd.Env = testenv.Repo(), append(os.Environ(), "CGO_ENABLED=0", "GOOS="+s.os)
	if said, err := cmd.CombinedOutput(); err != nil {
		s.Fatalf("go %s: %v\n%s", command, err, said)
	}
}

// run starts a program of the test's own system in the project, and demands an exit code.
func (s *system) run(code int, stdin string, argv ...string) string {
	s.Helper()
	cmd := exec.CommandContext(s.Context(), argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin = filepath.Join(s.home, "app"), s.env, strings.NewReader(stdin)
	said, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		s.Fatalf("%q: %v, want exit code %d\n%s", argv, err, code, said)
	}
	return string(said)
}

func (s *system) doorman(code int, stdin string, args ...string) string {
	s.Helper()
	return s.run(code, stdin, slices.Concat(s.runner, []string{s.own(s.program("doorman"))}, args)...)
}

func (s *system) git(args ...string) string {
	s.Helper()
	return s.run(0, "", append([]string{testenv.Program(s, "git"), "-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
}

// has fails unless a text has some parts, whichever way the slashes in it lean.
func (s *system) has(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.ReplaceAll(text, `\`, "/"), part) {
			s.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
