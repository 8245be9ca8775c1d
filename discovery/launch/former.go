package launch

// Stored registries hold identities from before arguments counted and version managers were seen
// through. To honour them, a command that needed such a newer rule is resolved again without any.

import (
	"strings"

	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
)

// usesNewerRule is asked just before a newer rule changes the identity. It says no while the former identity is sought.
func (r *resolution) usesNewerRule() bool {
	r.hasFormer = true
	return !r.seeksFormer
}

// formerOf resolves a command without the newer rules.
func formerOf(m host.Machine, c Command) identity.Former {
	p := newProcess(m, c)
	p.seeksFormer = true
	id := p.run(c.Argv).Identity
	p.former.Identity = id
	return p.former
}

// noteFormerArguments notes the deciding arguments as a recorded command line shows them.
func (p *process) noteFormerArguments(style argumentStyle, args []string, deciding []argument) {
	shown := p.redact(args, 0)
	for _, a := range deciding {
		for i := a.first; i <= a.last; i++ {
			p.former.Shown = append(p.former.Shown, identity.WordDigests(shown[i])...)
			p.former.Exact = append(p.former.Exact, identity.WordDigests(args[i])...)
		}
		// An address is shown without its query, which is no part of a target either.
		if word := shown[a.last]; strings.Contains(word, Redacted) && !strings.HasSuffix(word, "?"+Redacted) {
			p.former.Doubt = max(p.former.Doubt, doubtAbout(a, style))
		}
		if folder, isRelative := p.startingFolder(a.value); a.kind == aFile && isRelative {
			p.qualifyByFolder(folder)
		}
		p.qualifyByVariables(a.value)
	}
}

// doubtAbout says how much depends on an argument that a recorded line hides.
func doubtAbout(a argument, style argumentStyle) identity.Doubt {
	switch {
	case style == servers, style == anything && a.flag == "":
		return identity.AnyServer
	case a.kind == aWord && style < anything:
		return identity.DoubtfulSetting
	}
	return identity.DoubtfulServer
}
