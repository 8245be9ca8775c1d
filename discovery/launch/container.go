package launch

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
)

var dockerFlags = grammar{clusters: true, switches: []string{
	"-d", "--detach", "-i", "--interactive", "-t", "--tty", "-T", "-P", "--publish-all", "-q", "--quiet", "-D", "--debug",
	"--rm", "--init", "--privileged", "--read-only", "--oom-kill-disable", "--sig-proxy", "--disable-content-trust",
	"--use-api-socket", "--tls", "--tlsverify", "--replace", "--rmi", "--env-host", "--remote",
	"--service-ports", "--build", "--quiet-pull", "--remove-orphans",
}}

// container resolves docker run, and the subcommands that start a server without naming an image.
func (p *process) container(launcher string, args []string) identity.Use {
	found, args := dockerFlags.parse(args)
	if rest, ok := p.subcommand(args, "mcp gateway run"); ok {
		return p.dockerGateway(launcher, rest)
	}
	if rest, ok := p.subcommand(args, "exec", "container exec"); ok {
		// An image is the same on any daemon, but a container's name is not.
		p.qualifyByPlace(found.values("-c", "--context", "-H", "--host")...)
		return p.inContainer([]string{launcher, "exec"}, rest)
	}
	if rest, ok := p.subcommand(args, "compose"); ok {
		return p.compose(rest)
	}
	return p.containerRun(launcher, args)
}

// containerRun resolves `run [FLAG…] IMAGE [COMMAND…]`.
func (p *process) containerRun(launcher string, args []string) identity.Use {
	rest, ok := p.subcommand(args, "run", "container run")
	if !ok {
		return identity.Use{}
	}
	found, operands := dockerFlags.parse(rest)
	if len(operands) == 0 {
		return identity.Use{}
	}
	image, command := operands[0], operands[1:]
	pkg, ok := parseImage(WithFallbacks(image))
	if !ok || isMisplacedToken(image) || isMisplacedValue(found, operands) {
		return p.exactCommand(launcher, args)
	}
	pkg.Launcher = launcher
	pkg.Written = plainSpec(image, "")
	p.harmless[image] = true

	for _, assignment := range found.values("-e", "--env") {
		if !p.assign(assignment) && isUpperCaseVariable(assignment) {
			p.passedOn = append(p.passedOn, assignment)
		}
	}
	if entrypoint := found.last("--entrypoint"); entrypoint != "" {
		p.qualifyByCode(prepend(entrypoint, command)...)
		p.suspectArguments(anything, prepend(entrypoint, command))
		if generalPurpose(programName(entrypoint)) {
			p.runBeside(prepend(entrypoint, command))
		}
	} else if len(command) > 0 && generalPurpose(programName(command[0])) {
		p.notePackageCommand(command)
	}
	p.qualifyByMountedCode(found, len(p.code) > 0)
	return p.runPackage(pkg, command)
}

// qualifyByMountedCode counts the mounts that put code into a container. If that is told what to run, any may.
func (p *process) qualifyByMountedCode(found flags, isGivenCommand bool) {
	holdsCode := func(file string) bool { return inBinFolder(file) || slices.Contains(codeEndings, path.Ext(file)) }
	for _, mount := range found.values("-v", "--volume", "--mount") {
		// As in SOURCE:TARGET:ro and type=bind,src=SOURCE,dst=TARGET.
		parts := strings.FieldsFunc(mount, func(r rune) bool { return strings.ContainsRune(":,=", r) })
		if isGivenCommand || slices.ContainsFunc(parts, holdsCode) {
			p.qualifyByPlace(slices.DeleteFunc(parts, func(part string) bool { return !looksLikePath(part) })...)
		}
	}
}

// isMisplacedValue reports whether the first operand is no image but the value of a
// mistyped `-e NAME VALUE`. That shows in another -e, or the real image, coming after it.
func isMisplacedValue(found flags, operands []string) bool {
	if len(found) == 0 || len(operands) < 2 || strings.Contains(operands[0], "/") {
		return false
	}
	before, after := found[len(found)-1], operands[1]
	lacksValue := isEnvFlag(before.name) && isVariableName(strings.TrimSuffix(before.value, "="))
	if !lacksValue {
		return false
	}
	if isEnvFlag(after) {
		return true
	}
	_, parses := parseImage(after)
	imageFollows := parses && after[0] != '-' && strings.Contains(after, "/")
	return imageFollows && secrets.SecretName(before.value)
}

func isEnvFlag(word string) bool { return word == "-e" || word == "--env" }

// parseImage reads NAME[:TAG][@DIGEST]. Another registry's host is part of the name, as people write it.
func parseImage(image string) (Package, bool) {
	nameAndTag, digest, _ := strings.Cut(image, "@")
	name, tag := cutTag(nameAndTag)
	name = identity.ImageName(name)
	validName := name != "" && !strings.ContainsAny(name[:1], "/.$%") && !strings.Contains(name, "//")
	validDigest := digest == "" || strings.HasPrefix(digest, "sha")
	if !validName || !validDigest || strings.ContainsAny(image, " \t\r\n=?#\\\"'") {
		return Package{}, false
	}
	version := cmp.Or(digest, tag)
	pinned := (digest != "" || isReleaseTag(tag)) && !strings.ContainsAny(version, "${")
	return Package{Ecosystem: "docker", Name: name, Version: version, Pinned: pinned}, true
}

// cutTag splits at the last colon, unless that is a port's or is inside a variable such as ${env:NAME}.
func cutTag(image string) (name, tag string) {
	colon := strings.LastIndexByte(image, ':')
	if colon <= strings.LastIndexByte(image, '/') {
		return image, ""
	}
	name, tag = image[:colon], image[colon+1:]
	if strings.Count(name, "{") != strings.Count(name, "}") {
		return image, ""
	}
	return name, tag
}

// compose resolves a service, which is known by its name and its compose file.
func (p *process) compose(args []string) identity.Use {
	found, rest := dockerFlags.parse(args)
	p.chdir(found.last("--project-directory"))
	rest, ok := p.subcommand(rest, "run", "exec")
	if !ok {
		return identity.Use{}
	}
	p.qualifyByPlace(found.values("-p", "--project-name")...)
	// Each further file can change any service.
	if files := found.values("-f", "--file"); len(files) > 1 {
		p.qualifyByArguments(anything, files[:len(files)-1])
	}
	file := p.resolvePath(cmp.Or(found.last("-f", "--file"), "."))
	return p.inContainer([]string{"docker", "compose", file}, rest)
}

// inContainer resolves `[FLAG…] NAME [COMMAND…]` for a container or a service. The identity is prefix, then that name.
func (p *process) inContainer(prefix, args []string) identity.Use {
	found, operands := dockerFlags.parse(args)
	if len(operands) == 0 || !isPackageName(operands[0]) {
		return identity.Use{}
	}
	name, command := operands[0], operands[1:]
	p.qualifyByCode(slices.Concat(found.values("--entrypoint"), command)...)
	p.qualifyByPlace(found.values("-w", "--workdir")...)
	p.harmless[name] = true
	p.trace.ServerArgs = command
	p.suspectArguments(anything, command)
	return p.localCommand(append(prefix, withoutTokens(name))...)
}
