package launch

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
)

// nixFlags lists the flags with a value that leave the code as it is. Others, such as --override-input, do not.
var nixFlags = valuedFlags("--extra-experimental-features", "--experimental-features", "--log-format")

var harmlessNixSwitches = []string{"--accept-flake-config", "--no-write-lock-file", "--refresh", "--offline", "--quiet", "--verbose", "-v", "-L"}

// nixRun resolves `nix run FLAKE[#PROGRAM] -- ARGS` for a flake in a repository. In any other form, nix is a project's runner.
func (p *process) nixRun(args []string) identity.Use {
	own, serverArgs := args, []string(nil)
	if dashes := slices.Index(args, "--"); dashes >= 0 {
		own, serverArgs = args[:dashes], args[dashes+1:]
	}
	found, operands := nixFlags.parseInterspersed(own)
	changesCode := slices.ContainsFunc(found, func(f flag) bool {
		return !slices.Contains(nixFlags.valued, f.name) && !slices.Contains(harmlessNixSwitches, f.name)
	})
	rest, isRun := p.subcommand(operands, "run")
	if !isRun || len(rest) != 1 || changesCode {
		p.recordFlakes(operands)
		return identity.Use{}
	}
	pkg, program, ok := p.flakePackage(rest[0])
	if !ok || !p.usesNewerRule() {
		return identity.Use{}
	}
	p.noteOtherProgram(pkg, []string{program})
	return p.runPackage(pkg, serverArgs)
}

// recordFlakes lists what a command such as `nix shell FLAKE -c SERVER` downloads.
func (p *process) recordFlakes(words []string) {
	for _, word := range words {
		if pkg, _, ok := p.fork().flakePackage(word); ok {
			p.recordPackage(pkg, Extra)
		}
	}
}

// flakePackage reads github:OWNER/NAME[/REF] and git+URL, either with ?rev=, ?ref= or ?dir=, and then #PROGRAM.
func (p *process) flakePackage(written string) (pkg Package, program string, ok bool) {
	flake, program, _ := strings.Cut(written, "#")
	flake, parameters, _ := strings.Cut(flake, "?")
	query, _ := url.ParseQuery(parameters)
	link := directLink{address: asURL(flake), subdirectory: query.Get("dir")}
	if link.address == flake {
		return Package{}, "", false
	}
	// The forge and the owner, the name, and the ref.
	if parts := strings.SplitN(flake, "/", 3); len(parts) == 3 && !strings.Contains(flake, "://") {
		link.address, link.ref = asURL(parts[0]+"/"+parts[1]), parts[2]
	}
	link.ref = cmp.Or(query.Get("rev"), query.Get("ref"), link.ref)
	// Another parameter may name another host, or be a token.
	for _, known := range []string{"rev", "ref", "dir"} {
		query.Del(known)
	}
	if len(query) > 0 {
		return Package{}, "", false
	}
	pkg, ok = p.directPackage(written, link)
	pkg.Launcher = "nix"
	return pkg, program, ok
}
