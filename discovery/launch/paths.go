package launch

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"
)

// resolvePath writes a file's path as identities do: from the current folder,
// with forward slashes, with the home folder as ~ and without credentials.
func (p *process) resolvePath(word string) string {
	word = strings.ReplaceAll(word, "${pathSeparator}", "/")
	word = strings.ReplaceAll(word, "${/}", "/")
	file := p.expandFolder(forwardSlashes(WithFallbacks(word)))
	if !isRooted(file) && p.cwd != "" {
		file = p.cwd + "/" + file
	}
	// The home folder is written out first, so that ~/.. is cleaned correctly.
	if file == "~" || strings.HasPrefix(file, "~/") {
		file = filepath.ToSlash(p.machine.Home) + file[1:]
	}
	return withoutTokens(p.abbreviateHome(path.Clean(file)))
}

// expandFolder replaces the variable at the start of a path, if it stands for a folder that is known.
func (p *process) expandFolder(file string) string {
	name, rest, ok := cutReference(file)
	if !ok {
		return file
	}
	if folder := p.command.Folders[name]; folder != "" {
		return filepath.ToSlash(folder) + "/" + rest
	}
	switch name {
	case "HOME", "USERPROFILE", "userHome":
		return "~/" + rest
	case "PWD":
		return "./" + rest
	}
	return file
}

func (p *process) abbreviateHome(file string) string {
	home := filepath.ToSlash(p.machine.Home)
	if home == "" || len(file) < len(home) {
		return file
	}
	start, rest := file[:len(home)], file[len(home):]
	startsAtHome := start == home || p.machine.OS == "windows" && strings.EqualFold(start, home)
	if startsAtHome && (rest == "" || rest[0] == '/') {
		return "~" + rest
	}
	return file
}

// chdir changes the current folder, unless dir is "".
func (p *process) chdir(dir string) {
	if dir != "" {
		p.cwd = p.resolvePath(dir)
	}
}

// exists reports whether a resolved path is on this machine.
func (p *process) exists(file string) bool {
	if !isRooted(file) {
		return false
	}
	_, err := os.Stat(p.onDisk(file))
	return err == nil
}

// onDisk turns a resolved path into one that can be opened.
func (p *process) onDisk(file string) string { return p.machine.Abs(filepath.FromSlash(file)) }

// readProjectFile returns the nearest file of a name in a folder or above it, within its repository.
// It stops below the home folder, since the settings there are the user's own choice.
func (p *process) readProjectFile(dir, name string) []byte {
	for isRooted(dir) && dir != "~" && dir != path.Dir(dir) {
		text, err := p.command.ReadFile(filepath.Join(p.onDisk(dir), name))
		if err == nil || p.exists(dir+"/.git") {
			return text
		}
		dir = path.Dir(dir)
	}
	return nil
}

// suppliedByProject reports whether a program's path is one at which the project could have put a file.
func (p *process) suppliedByProject(command string) bool {
	if !hasSlash(WithFallbacks(command)) {
		return false
	}
	file := p.resolvePath(command)
	if !isRooted(file) {
		return true
	}
	inProject := p.project != "" && p.project != "~" && strings.HasPrefix(file, p.project+"/")
	// /proc/self/cwd is another way to the current folder.
	inProc := strings.HasPrefix(file, "/proc/")
	inWorkspace := file[0] == '$' && strings.Contains(strings.ToLower(file), "workspace")
	return inProject || inProc || inWorkspace
}

// Rooted reports whether a path, which may start with ~ or a variable, is independent of the current folder.
func Rooted(path string) bool { return isRooted(forwardSlashes(path)) }

// isRooted is Rooted for a path with forward slashes.
func isRooted(file string) bool {
	_, _, startsWithVariable := cutReference(file)
	return startsWithVariable || startsWithDrive(file) || strings.HasPrefix(file, "/") || strings.HasPrefix(file, "~")
}

func startsWithDrive(file string) bool {
	return len(file) > 2 && unicode.IsLetter(rune(file[0])) && file[1] == ':' && hasSlash(file[2:3])
}

// looksLikePath reports whether a word can only be a path. ./a/b is one, but a/b may be a repository or an image.
func looksLikePath(word string) bool {
	word = forwardSlashes(word)
	if strings.Contains(word, "://") {
		return false
	}
	firstName, _, _ := strings.Cut(word, "/")
	return isRooted(word) || firstName == "." || firstName == ".."
}

func hasSlash(word string) bool { return strings.ContainsAny(word, `/\`) }

// forwardSlashes is filepath.ToSlash on any system, since a config may have been written on another.
func forwardSlashes(word string) string { return strings.ReplaceAll(word, `\`, "/") }
