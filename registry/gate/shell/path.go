package shell

import (
	"path"
	"strings"
)

// Unknown stands for text that only running the script would tell.
const Unknown = "\uFFFD"

// MaxPath is the length past which Linux and macOS open no path.
const MaxPath = 4096

// Absolute spells a path that no shell has expanded in full, with forward slashes.
func Absolute(home, dir, name string) string {
	name = strings.ReplaceAll(name, `\`, "/")
	for _, prefix := range []string{"~", "$HOME", "${HOME}", "%USERPROFILE%"} {
		if rest, ok := strings.CutPrefix(name, prefix); ok && (rest == "" || rest[0] == '/') {
			return path.Join(home, rest)
		}
	}
	return InDir(dir, name)
}

// InDir is Absolute for a word that a shell has already expanded.
func InDir(dir, name string) string {
	if path.IsAbs(name) || HasDrive(name) || strings.HasPrefix(name, Unknown) {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

// HasDrive reports whether a path starts with a Windows drive, as C:\work does.
func HasDrive(name string) bool {
	return len(name) >= 2 && name[1] == ':' && (len(name) == 2 || name[2] == '/' || name[2] == '\\')
}
