package launch

import (
	"strings"

	"github.com/doorman/doorman/internal/identity"
)

// nixRun resolves `nix run github:owner/name[/REF][#PROGRAM] -- ARGS`. In any other form, nix is a project's runner.
func (p *process) nixRun(args []string) identity.Use {
	rest, _ := p.subcommand(args, "run")
	if len(rest) == 0 || len(rest) > 1 && rest[1] != "--" {
		return identity.Use{}
	}
	flake, program, _ := strings.Cut(rest[0], "#")
	// The forge and the owner, the name, and the ref.
	parts := append(strings.SplitN(flake, "/", 3), "")
	if len(parts) < 3 || strings.Contains(flake, "?") || asURL(flake) == flake || strings.Contains(flake, "://") {
		return identity.Use{}
	}
	link := directLink{address: asURL(parts[0] + "/" + parts[1]), ref: parts[2]}
	pkg, ok := p.directPackage(rest[0], link)
	if !ok || !p.usesNewerRule() {
		return identity.Use{}
	}
	pkg.Launcher = "nix"
	p.noteOtherProgram(pkg, []string{program})
	return p.runPackage(pkg, rest[min(2, len(rest)):])
}
