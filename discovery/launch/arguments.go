package launch

import (
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
)

// An argument is a value, with the flag that stands before it.
type argument struct {
	// flag is "" for an operand. Whether a flag takes the next word is not known, so it may be a switch.
	flag, value string
	// first and last are the positions of its words, which are the same for --flag=value.
	first, last int
	// holdsSecret is set when all or part of the value is a credential.
	holdsSecret bool
	kind        argumentKind
}

// splitArguments pairs values with their flags, and drops the switches. NAME=value counts as a flag.
func splitArguments(args []string) []argument {
	holdsSecret := map[int]bool{}
	for i := range secrets.InArguments(args) {
		holdsSecret[i] = true
	}
	var all []argument
	for i, word := range args {
		a := argument{value: WithFallbacks(word), first: i, last: i, holdsSecret: holdsSecret[i]}
		name, value, hasValue := strings.Cut(a.value, "=")
		switch {
		case i > 0 && strings.HasPrefix(word, "-m") && strings.HasPrefix(args[i-1], "python"):
			// python -mMODULE is no switch.
		case word == "" || isSwitch(word):
			continue
		case i > 0 && args[i-1] != "--" && isSwitch(args[i-1]) && !strings.HasPrefix(word, "-"):
			a.flag = args[i-1]
			a.first = i - 1
		case hasValue && (isSwitch(name) || isVariableName(name)):
			a.flag, a.value = name, value
		}
		all = append(all, a)
	}
	return all
}

// isSwitch reports whether a word is a flag with nothing in it that could name code, as -javaagent:x.jar has.
func isSwitch(word string) bool {
	return isFlagName(word) || strings.HasPrefix(word, "-") && !strings.ContainsAny(word, `=:/\.@ `)
}

// takeServerArguments takes the arguments that reach the server itself.
func (p *process) takeServerArguments(style argumentStyle, args []string) {
	p.trace.ServerArgs = args
	p.takeArguments(style, args)
	p.qualifyByTargetVariables(style)
}

// takeArguments lets arguments narrow an allow and widen a denial.
func (p *process) takeArguments(style argumentStyle, args []string) {
	p.qualifyByArguments(style, args)
	p.suspectArguments(style, args)
}

// qualifyByArguments makes the arguments of a server part of its identity, but for those that are mere settings.
// It does not matter whether doorman knows the program: any may be a wrapper or a bridge.
func (p *process) qualifyByArguments(style argumentStyle, args []string) {
	if p.wholeLineCounts {
		return
	}
	if style == probablySettings && slices.Contains(args, "--") {
		style = anything
	}
	if holdsCommand(args) {
		style = servers
	}
	args = withoutCommonEnd(args, p.code)
	deciding := p.decidingArguments(style, args)
	if len(deciding) == 0 {
		return
	}
	if !p.usesNewerRule() {
		p.noteFormerArguments(style, args, deciding)
		return
	}
	var texts []string
	for _, a := range deciding {
		texts = append(texts, a.flag, p.decidingText(a))
		p.qualifyByVariables(a.value)
	}
	// As in `runner run build`, where each project says for itself what build is.
	if first := deciding[0]; style >= anything && (first.value == "run" || first.value == "task") {
		p.qualifyByFolder(p.cwd)
	}
	// A single target says it all, and can be read.
	if len(deciding) > 1 || deciding[0].kind != aTarget {
		p.qualify(identity.QualifierArguments, digestOf(texts))
	}
}

// holdsCommand reports whether arguments give a program such as node or docker something to run.
func holdsCommand(args []string) bool {
	for i := range len(args) - 1 {
		isSetting := i > 0 && endsInOneOf(args[i-1], settingWords) // as in --language python
		if !isSetting && generalPurpose(args[i]) {
			return true
		}
	}
	return false
}

// withoutCommonEnd returns args up to the last words that it shares with code.
func withoutCommonEnd(args, code []string) []string {
	for len(args) > 0 && len(code) > 0 && lastWord(args) == lastWord(code) {
		args, code = args[:len(args)-1], code[:len(code)-1]
	}
	return args
}

// decidingArguments returns those that tell one server from another.
func (p *process) decidingArguments(style argumentStyle, args []string) []argument {
	all := splitArguments(args)
	namesDatabase := style == databases || slices.ContainsFunc(all, func(a argument) bool { return endsInOneOf(a.flag, databaseWords) })
	for i, a := range all {
		all[i].kind = p.kindOf(a, style)
		if namesDatabase && endsInOneOf(a.flag, hostWords) && all[i].kind == aWord {
			all[i].kind = aSetting
		}
	}
	// Beside a word that may be a command, as in `runner --project /srv/a exec serve`, a mode or a folder may say which.
	mayHoldCommand := slices.ContainsFunc(all, func(a argument) bool { return a.kind == aWord && a.flag == "" })
	return slices.DeleteFunc(all, func(a argument) bool {
		switch a.kind {
		case aSetting:
			return true
		case aMode:
			return !mayHoldCommand
		case aFolder:
			return !mayHoldCommand || style < anything
		}
		return false
	})
}

// decidingText returns an argument's value without its credentials, and the same for each user and each clone.
func (p *process) decidingText(a argument) string {
	switch {
	case a.kind == aTarget:
		address := p.shownTarget(a.value)
		p.qualify(identity.QualifierTarget, address)
		return address
	case a.kind == aFile || a.kind == aFolder:
		if folder, isRelative := p.startingFolder(a.value); isRelative {
			p.qualifyByFolder(folder)
			return strings.TrimPrefix(forwardSlashes(a.value), "./")
		}
		return p.resolvePath(a.value)
	case a.holdsSecret:
		return secrets.Redact(a.value)
	}
	// A command line in one word, as in --command "node server.js".
	p.qualifyByRelativePaths(a.value)
	return a.value
}

// shownTarget writes an address for a qualifier. It may be a webhook's, whose path is its password.
func (p *process) shownTarget(url string) string {
	address := secretFreeAddress(url)
	if origin, hidesPath := strings.CutSuffix(p.redactURL(url), "/"+Redacted); hidesPath {
		return origin + "/~" + identity.Digest(address)
	}
	return address
}

// qualifyByPlace counts words that say where code comes from, such as a mount or a project's name, whatever they look like.
func (p *process) qualifyByPlace(words ...string) {
	if len(words) == 0 {
		return
	}
	if !p.usesNewerRule() {
		p.former.Unrecorded = true
		return
	}
	var texts []string
	for _, word := range words {
		a := argument{value: word, kind: aWord}
		if looksLikePath(word) {
			a.kind = aFile
		}
		texts = append(texts, p.decidingText(a))
	}
	p.qualify(identity.QualifierArguments, digestOf(texts))
}
