package launch

// This file guesses what else a command may run or reach. A guess only lets a denial
// follow its server, so a wrong one costs nothing until that very name is denied.

import (
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
)

// maxSuspects bounds the work for a command of very many words.
const maxSuspects = 256

func (r *resolution) suspect(use identity.Use) {
	isNew := !use.Identity.IsZero() && !slices.Contains(r.suspects, use)
	if isNew && len(r.suspects) < maxSuspects {
		r.suspects = append(r.suspects, use)
	}
}

func (r *resolution) suspectAddress(address string) {
	id, _ := Address(address)
	r.suspect(identity.Use{Identity: id})
}

// suspectPackage takes a word for a package of each of the ecosystems, if it could be one.
func (r *resolution) suspectPackage(spec string, ecosystems ...string) {
	name, version := cutVersion(strings.Replace(spec, "==", "@", 1))
	if !isNpmName(name) {
		return
	}
	if !isExactVersion(version) {
		version = ""
	}
	for _, ecosystem := range ecosystems {
		r.suspect(identity.Use{Identity: identity.FromPackage(ecosystem, name, nil), Version: bareVersion(version)})
	}
}

// suspectArguments looks through the arguments of a program that doorman does not see through.
func (p *process) suspectArguments(style argumentStyle, args []string) {
	if p.seeksFormer {
		return
	}
	// A command line may be one word, or a flag's value.
	var words []string
	for _, arg := range args[:min(len(args), maxSuspects)] {
		if strings.Contains(arg, " ") {
			arg = withoutName(arg)
		}
		words = append(words, splitAtSpaces(WithFallbacks(arg))...)
	}
	// Each command that is tried looks through its own arguments, so only the outermost tries several.
	tries := 1
	if p.nesting == 0 {
		tries = 8
	}
	for i, word := range words[:min(len(words), maxSuspects)] {
		word = withoutName(word)
		switch {
		case isWebAddress(word):
			p.suspectAddress(word)
		case generalPurpose(programName(word)) && i < len(words)-1 && tries > 0:
			p.suspectCommand(prepend(word, words[i+1:]))
			tries--
		case strings.Contains(word, "node_modules"):
			p.suspectInstalled(p.resolvePath(word))
		case style >= anything || strings.HasPrefix(word, "@"):
			p.suspectWord(word)
		}
	}
}

// withoutName returns the value in --flag=value and NAME=value, and any other word as it is.
func withoutName(word string) string {
	if name, value, hasValue := strings.Cut(word, "="); hasValue && (isSwitch(name) || isVariableName(name)) {
		return value
	}
	return word
}

// suspectWord takes a word for a package, an image or an installed command, such as npm:files or mcp/files:1.
func (p *process) suspectWord(word string) {
	if slices.Contains(commonWords, word) || strings.HasPrefix(word, "-") || looksLikePath(word) {
		return
	}
	for _, launcher := range []string{"npm:", "npx://", "uvx://", "pipx:", "pypi:", "docker://"} {
		word = strings.TrimPrefix(word, launcher)
	}
	p.suspectPackage(word, "npm", "pypi")
	if image, ok := parseImage(word); ok && strings.Contains(word, "/") {
		image.Identity = identity.FromPackage(image.Ecosystem, image.Name, nil)
		p.suspect(image.Use())
	}
}

// suspectCommand resolves some words as if they were a command, and keeps nothing of that but suspects.
func (p *process) suspectCommand(argv []string) {
	const maxNesting = 4
	if p.nesting == maxNesting {
		return
	}
	command := p.command
	command.Cwd = p.cwd
	other := newProcess(p.machine, command)
	other.nesting = p.nesting + 1
	for _, use := range other.resolve(argv).Subject("").Uses() {
		p.suspect(use)
	}
}

// suspectModule takes a Python module for its package: a.b_c.d is in a, a.b-c or a.b-c.d.
func (p *process) suspectModule(module string) {
	const deepest = 4
	names := strings.Split(module, ".")
	for i := range min(len(names), deepest) {
		p.suspectPackage(strings.Join(names[:i+1], "."), "pypi")
	}
}
