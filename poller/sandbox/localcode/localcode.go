// Package localcode works out which of the user's files a local command needs in its box.
// A command may name any path, so only what looks like code is shown.
package localcode

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/poller/sandbox"
)

// Code gathers what one box shows.
type Code struct {
	Machine host.Machine
	Sandbox *sandbox.Sandbox
	// Project is the one that defines the command, or "", and Dir is where the command starts.
	Project, Dir string

	// Spec and Env are what the lines so far need. The first line's program comes first in Spec.
	Spec sandbox.Spec
	Env  []string
}

// AddLine adds a command line. Those of its words that reach the server itself are data, not code.
func (c *Code) AddLine(ctx context.Context, words, serverArgs []string) error {
	if err := c.addProgram(ctx, words[0]); err != nil {
		return err
	}
	if slices.Contains([]string{"npm", "npx", "pnpm", "yarn", "bun", "uv", "poetry"}, filepath.Base(words[0])) {
		c.addCode(c.Dir)
	}
	for i := 1; i < len(words); i++ {
		word := words[i]
		switch {
		case words[i-1] == "-m":
			module, _, _ := strings.Cut(word, ".")
			c.addCode(c.abs(module))
			c.addCode(c.abs(module + ".py"))
		case !slices.Contains(serverArgs, word):
			c.addCode(c.abs(word))
		}
	}
	c.Spec.Folders = append(c.Spec.Folders, FoldersIn(words[1:])...)
	return nil
}

// FoldersIn returns the folders that some arguments name. A server that is given one to work in finds it empty.
func FoldersIn(args []string) []string {
	var folders []string
	for _, arg := range args {
		if path := launch.OptionValue(arg); filepath.IsAbs(path) && textfile.IsFolder(path) {
			folders = append(folders, path)
		}
	}
	return folders
}

// addProgram adds a program, and for a script also its interpreter and its package.
func (c *Code) addProgram(ctx context.Context, name string) error {
	if strings.Contains(name, "/") {
		name = c.abs(name)
	}
	program, err := c.Sandbox.Program(ctx, name)
	if err != nil || slices.Contains(c.Spec.Programs, program) {
		return err
	}
	c.Spec.Programs = append(c.Spec.Programs, program)
	if prefix := filepath.Dir(filepath.Dir(program)); holdsAny(prefix, "pyvenv.cfg") {
		c.addCode(prefix)
	} else if strings.HasPrefix(filepath.Base(program), "python") {
		c.addUserSite()
	}
	if slices.Contains([]string{"sh", "bash", "dash", "zsh"}, filepath.Base(program)) {
		// A shell script is likely to start one of these, if it is installed.
		_ = c.addProgram(ctx, "node")
		_ = c.addProgram(ctx, "python3")
	}
	interpreter := interpreterOf(program)
	if interpreter == "" {
		return nil
	}
	c.addCode(program)
	return c.addProgram(ctx, interpreter)
}

// addUserSite adds what `pip install --user` installed.
func (c *Code) addUserSite() {
	base := filepath.Join(c.Machine.Home, ".local")
	sites, _ := filepath.Glob(filepath.Join(base, "lib", "python3*", "site-packages"))
	if sites != nil {
		c.Spec.Mounts = append(c.Spec.Mounts, sites...)
		c.Env = append(c.Env, "PYTHONUSERBASE="+base)
	}
}

// addCode adds the package or project that a script or folder belongs to.
func (c *Code) addCode(path string) {
	resolved := textfile.Resolved(path)
	if !isCode(resolved) || c.isShared(resolved) {
		return
	}
	root := c.rootOf(resolved)
	// The path itself brings the links that lead to it.
	c.Spec.Mounts = append(c.Spec.Mounts, root, path)
	below, _ := filepath.Rel(root, resolved)
	if hidden := strings.LastIndex("/"+below, "/."); hidden >= 0 && below != "." {
		// A box leaves out folders such as .tools, unless they are named.
		folder, _, _ := strings.Cut(below[hidden:], "/")
		c.addHidden(filepath.Join(root, below[:hidden], folder), resolved)
	}
	if !slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".mts"}, filepath.Ext(resolved)) {
		return
	}
	for above := filepath.Dir(root); above != filepath.Dir(above); above = filepath.Dir(above) {
		if modules := filepath.Join(above, "node_modules"); textfile.IsFolder(modules) && !isGlobal(modules) {
			c.Spec.Mounts = append(c.Spec.Mounts, modules)
		}
	}
}

// addHidden adds the code in a dot folder, but not what lies at its top, such as .claude/settings.local.json.
func (c *Code) addHidden(dotFolder, code string) {
	below, _ := filepath.Rel(dotFolder, code)
	first, _, _ := strings.Cut(below, "/")
	c.Spec.Mounts = append(c.Spec.Mounts, filepath.Join(dotFolder, first))
}

// rootOf returns what to show for a piece of code: its installed package, else its project, else its folder, else itself.
func (c *Code) rootOf(code string) string {
	if above, below, installed := strings.Cut(code, "/node_modules/"); installed {
		modules := above + "/node_modules"
		if !isGlobal(modules) {
			return modules
		}
		parts := strings.SplitN(below, "/", 3)
		if strings.HasPrefix(below, "@") && len(parts) > 1 {
			return filepath.Join(modules, parts[0], parts[1])
		}
		return filepath.Join(modules, parts[0])
	}
	root, project := "", textfile.Resolved(c.Project)
	for folder := code; !c.isShared(folder); folder = filepath.Dir(folder) {
		// The outermost is taken, since a workspace's packages link to each other.
		if isPackage(folder) || folder == project {
			root = folder
		}
		if holdsAny(folder, ".git") || folder == project {
			break
		}
	}
	if root != "" {
		return root
	}
	// Folders such as ~/Downloads and ~/.local/bin hold much else.
	folder := filepath.Dir(code)
	if c.isShared(folder) || c.isShared(filepath.Dir(folder)) && c.inHome(folder) || filepath.Base(folder) == "bin" {
		return code
	}
	return folder
}

// isShared reports a folder that is never shown whole: the home, one above it, one such as ~/.claude, or one such as /tmp.
func (c *Code) isShared(folder string) bool {
	home, parent := textfile.Resolved(c.Machine.Home), filepath.Dir(folder)
	_, holdsHome := host.Within(folder, home)
	ofSettings := parent == home && strings.HasPrefix(filepath.Base(folder), ".") && !holdsAny(folder, "pyvenv.cfg")
	atTop := parent == "/" && textfile.IsFolder(folder) && folder != c.Project && !isPackage(folder)
	return holdsHome || ofSettings || atTop || folder == parent
}

func (c *Code) inHome(path string) bool {
	_, inside := host.Within(textfile.Resolved(c.Machine.Home), path)
	return inside
}

func (c *Code) abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(c.Dir, path)
}

// isGlobal reports where `npm install --global` puts packages, each with its own dependencies.
func isGlobal(modules string) bool { return strings.HasSuffix(modules, "/lib/node_modules") }

func isCode(path string) bool {
	if textfile.IsFolder(path) {
		return isPackage(path) || holdsAny(path, "__main__.py", "__init__.py", "index.js")
	}
	return IsScript(path)
}

// IsScript reports whether a path leads to a file of code.
func IsScript(path string) bool {
	extensions := []string{".js", ".mjs", ".cjs", ".ts", ".mts", ".py", ".pyz", ".rb", ".php", ".pl", ".sh", ".jar", ".dll"}
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && (slices.Contains(extensions, filepath.Ext(path)) || interpreterOf(path) != "")
}

func isPackage(folder string) bool {
	return holdsAny(folder, "package.json", "deno.json", "pyproject.toml", "setup.py", "requirements.txt", "pyvenv.cfg", "Gemfile")
}

func holdsAny(folder string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Lstat(filepath.Join(folder, name))
		return err == nil
	})
}

// interpreterOf returns the program that a script's first line names, or "".
func interpreterOf(script string) string {
	file, err := os.Open(script)
	if err != nil {
		return ""
	}
	defer file.Close()
	first, _ := bufio.NewReader(io.LimitReader(file, 256)).ReadString('\n')
	line, isScript := strings.CutPrefix(first, "#!")
	for word := range strings.FieldsSeq(line) {
		if isScript && filepath.Base(word) != "env" && !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
			return word
		}
	}
	return ""
}
