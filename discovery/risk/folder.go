package risk

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/doorman/doorman/internal/secrets"
)

// A breadth is how much of the machine a folder holds.
type breadth int

const (
	narrow breadth = iota
	credentialFolder
	homeFolder
	wholeDisk
)

func (b breadth) String() string {
	return [...]string{"a folder", "a folder of credentials", "the home folder", "the whole disk"}[b]
}

// folder resolves a path from a definition, with forward slashes. It returns
// "" when only the client knows. The result is for judging, never for output.
func (s *server) folder(written string) string {
	written = strings.ReplaceAll(written, `\`, "/")
	home := cmp.Or(filepath.ToSlash(s.machine.Home), "/home/user")
	project := filepath.ToSlash(s.Project)
	first, rest, _ := strings.Cut(written, "/")
	switch strings.ToLower(first) {
	case "~", "$home", "${home}", "${env:home}", "{env:home}", "${userhome}",
		"%userprofile%", "${userprofile}", "${env:userprofile}", "$env:userprofile":
		return path.Join(home, rest)
	case "${workspacefolder}", "${workspaceroot}", "${claude_project_dir}", "${pwd}", "$pwd", "$(pwd)":
		written = "./" + rest
	}
	switch {
	case written == "" || strings.ContainsAny(written, "$%{"):
		return ""
	case written[0] == '/' || hasDrive(written):
		return path.Clean(written)
	case project == "" || !s.Definition.Cwd.IsZero():
		return ""
	}
	return path.Join(project, written)
}

func hasDrive(p string) bool {
	return len(p) >= 2 && unicode.IsLetter(rune(p[0])) && p[1] == ':' && (len(p) == 2 || p[2] == '/')
}

// isDisk recognises /, a Windows drive, and a drive as WSL mounts it.
func isDisk(folder string) bool {
	drive := len(folder) <= len("C:/") && hasDrive(folder)
	mountedDrive := len(folder) == len("/mnt/c") && strings.HasPrefix(folder, "/mnt/")
	return folder == "/" || drive || mountedDrive
}

// breadthOf also knows other people's and other systems' home folders, since configs travel.
func (s *server) breadthOf(folder string) breadth {
	home := filepath.ToSlash(s.machine.Home)
	switch {
	case folder == "":
		return narrow
	case isDisk(folder):
		return wholeDisk
	case strings.HasPrefix(home+"/", folder+"/"):
		return homeFolder
	}
	folder = strings.ToLower(folder)
	if hasDrive(folder) {
		folder = folder[len("c:"):]
	}
	parent, name := path.Split(folder)
	someonesHome := oneOf(parent, "/home/", "/users/", "/mnt/c/users/") && name != "shared"
	switch {
	case someonesHome || oneOf(folder, "/home", "/users", "/root"):
		return homeFolder
	case oneOf(name, ".ssh", ".gnupg") || folder == "/etc":
		return credentialFolder
	}
	return narrow
}

// looksLikePath tells a folder from a server's other arguments.
func looksLikePath(arg string) bool {
	arg = strings.ReplaceAll(arg, `\`, "/")
	first, _, _ := strings.Cut(arg, "/")
	if arg == "" || strings.Contains(arg, "://") {
		return false
	}
	startsWithVariable := strings.ContainsAny(arg[:1], "$%{") && secrets.Reference(first)
	return oneOf(first, "", "~", ".", "..") || hasDrive(arg) || startsWithVariable
}
