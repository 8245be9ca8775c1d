package launch

// A relative path names another file in each clone, so its folder is part of the identity.

import (
	"strings"

	"github.com/doorman/doorman/internal/identity"
)

func (p *process) qualifyByFolder(folder string) {
	if folder != "" && p.usesNewerRule() {
		p.qualify(identity.QualifierFolder, folder)
	} else if folder != "" {
		p.former.Unrecorded = true
	}
}

// qualifyByRelativePaths adds the folders that code depends on: `wrap node server.js` is another server in each clone.
func (p *process) qualifyByRelativePaths(code string) {
	for word := range strings.FieldsFuncSeq(code, func(r rune) bool { return strings.ContainsRune(" \t\n'\"();|&<>=,", r) }) {
		isPath := looksLikePath(word) || namesCode(word) && !strings.Contains(word, "://")
		if folder, isRelative := p.startingFolder(word); isPath && isRelative {
			p.qualifyByFolder(folder)
		}
	}
}

// startingFolder returns the folder that a path depends on, which is "" if that is not known.
func (p *process) startingFolder(file string) (folder string, isRelative bool) {
	name, _, startsWithVariable := cutReference(file)
	if startsWithVariable && p.command.Folders[name] != "" {
		return p.resolvePath(p.command.Folders[name]), true
	}
	return p.cwd, !Rooted(file) || name == "PWD"
}
