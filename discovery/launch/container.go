package launch

import (
	"cmp"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
)

var dockerFlags = grammar{clusters: true, switches: "-d --detach -i --interactive -t --tty -T -P --publish-all -q --quiet -D --debug --rm --init --privileged " +
	"--read-only --oom-kill-disable --sig-proxy --disable-content-trust --use-api-socket --tls --tlsverify --replace --rmi --env-host --remote " +
	"--service-ports --build --quiet-pull --remove-orphans"}

// container resolves docker run, and the subcommands that start a server without naming an image.
func (p *process) container(launcher string, args []string) identity.Use {
	_, args = dockerFlags.parse(args)
	if rest, ok := p.subcommand(args, "mcp gateway run"); ok {
		p.trace.ServerArgs = rest
		return p.named(launcher, "mcp", "gateway", "run")
	}
	if rest, ok := p.subcommand(args, "exec", "container exec"); ok {
		return p.inContainer([]string{launcher, "exec"}, rest)
	}
	if rest, ok := p.subcommand(args, "compose"); ok {
		return p.compose(rest)
	}
	rest, ok := p.subcommand(args, "run", "container run")
	found, rest := dockerFlags.parse(rest)
	if !ok || len(rest) == 0 {
		return identity.Use{}
	}
	pkg, ok := image(Fallbacks(rest[0]))
	if !ok || strayToken(rest[0]) || strayValue(found, rest) {
		return p.opaque(launcher, args)
	}
	p.harmless[rest[0]], pkg.Launcher = true, launcher
	for _, pair := range found.values("-e --env") {
		p.assign(pair)
	}
	if entrypoint := found.last("--entrypoint"); entrypoint != "" {
		p.code(slices.Concat([]string{entrypoint}, rest[1:])...)
	} else if len(rest) > 1 && general(program(rest[1])) {
		p.binary(rest[1:])
	}
	return p.start(pkg, rest[1:])
}

// strayValue reports whether the word in the image's place is the value of a mistyped
// -e NAME VALUE, which shows in another variable or the real image coming after it.
func strayValue(found flags, rest []string) bool {
	if len(found) == 0 || len(rest) < 2 || strings.Contains(rest[0], "/") {
		return false
	}
	before, next := found[len(found)-1], rest[1]
	if !among(before.name, "-e --env") || !variableName(strings.TrimSuffix(before.value, "=")) {
		return false
	}
	_, isImage := image(next)
	return among(next, "-e --env") || isImage && next[0] != '-' && strings.Contains(next, "/") && secrets.SecretName(before.value)
}

// image reads a reference. Another registry's host is part of the name, as people write it.
func image(reference string) (Package, bool) {
	name, digest, _ := strings.Cut(reference, "@")
	tag := ""
	if colon := strings.LastIndexByte(name, ':'); colon > strings.LastIndexByte(name, '/') && strings.Count(name[:colon], "{") == strings.Count(name[:colon], "}") {
		name, tag = name[:colon], name[colon+1:]
	}
	for _, hub := range []string{"docker.io/", "index.docker.io/", "registry-1.docker.io/", "library/"} {
		name = strings.TrimPrefix(name, hub)
	}
	if name == "" || strings.ContainsAny(reference, " \t\r\n=?#\\\"'") || strings.ContainsAny(name[:1], "/.$%") || strings.Contains(name, "//") ||
		digest != "" && !strings.HasPrefix(digest, "sha") {
		return Package{}, false
	}
	version := cmp.Or(digest, tag)
	return Package{Ecosystem: "docker", Name: strings.ToLower(name), Version: version, Pinned: version != "" && version != "latest" && !strings.ContainsAny(version, "${")}, true
}

func (p *process) compose(args []string) identity.Use {
	found, rest := dockerFlags.parse(args)
	p.enter(found.values("--project-directory"))
	if rest, ok := p.subcommand(rest, "run", "exec"); ok {
		return p.inContainer([]string{"docker", "compose", p.path(cmp.Or(found.last("-f --file"), "."))}, rest)
	}
	return identity.Use{}
}

// inContainer resolves a command in a named container or service.
func (p *process) inContainer(words, args []string) identity.Use {
	found, rest := dockerFlags.parse(args)
	if len(rest) == 0 || !packageWord(rest[0]) {
		return identity.Use{}
	}
	if command := slices.Concat(found.values("--entrypoint"), rest[1:]); len(command) > 0 {
		p.code(command...)
	}
	p.harmless[rest[0]], p.trace.ServerArgs = true, rest[1:]
	return p.named(append(words, withoutTokens(rest[0]))...)
}
