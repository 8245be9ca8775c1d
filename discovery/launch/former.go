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
		p.former.Arguments = append(p.former.Arguments, shown[a.first:a.last+1]...)
		isHidden := strings.Contains(shown[a.last], Redacted) && a.kind != aTarget || strings.HasSuffix(shown[a.last], "/"+Redacted)
		folder, isRelative := p.startingFolder(a.value)
		switch {
		case isHidden && a.flag != "" && a.kind == aWord && style != anything:
			p.former.Doubt = max(p.former.Doubt, identity.DoubtfulSetting)
		case isHidden, shown[a.last] == Redacted, a.kind == aFile && isRelative && folder != "":
			p.former.Doubt = identity.DoubtfulServer
		}
		p.qualifyByVariables(a.value)
	}
}
