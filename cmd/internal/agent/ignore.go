package agent

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// ignoreList names what is no prompt and no tool. An entry is a file, a folder or FILE:NAME, and may have wildcards.
type ignoreList []string

// fullName tells a prompt or a tool from all others in the repository.
func fullName(file, name string) string { return file + ":" + name }

func howToIgnore(name string) string { return fmt.Sprintf("add %q to ignore in the profile", name) }

// covers takes a full name.
func (l ignoreList) covers(name string) bool {
	file := name[:max(strings.LastIndex(name, ":"), 0)]
	return l.has(name) || l.coversFile(file)
}

func (l ignoreList) coversFile(file string) bool {
	for ; file != path.Dir(file); file = path.Dir(file) {
		if l.has(file) {
			return true
		}
	}
	return false
}

func (l ignoreList) has(name string) bool {
	return slices.ContainsFunc(l, func(entry string) bool {
		// An entry that is no valid pattern can still be a name.
		matched, _ := path.Match(path.Clean(entry), name)
		return matched || entry == name
	})
}
