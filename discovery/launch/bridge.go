package launch

import (
	"cmp"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
)

// A target is what a bridge leads to: a shell line, else a command, else an address.
type target struct {
	shellLine string
	argv      []string
	url       string
	// env is NAME=value for each variable that the bridge gives its command.
	env []string
	// others are the arguments that give the bridge further servers.
	others []string
}

// bridgeTarget reads the arguments of a package that only relays to another server.
// It fails for any other package, and for a bridge that is given no target.
func bridgeTarget(ecosystem, name string, args []string) (t target, ok bool) {
	switch ecosystem + ":" + strings.ReplaceAll(name, "_", "-") {
	case "npm:mcp-remote":
		t = mcpRemoteTarget(args)
	case "npm:supergateway", "docker:supercorp/supergateway":
		t = supergatewayTarget(args)
	case "pypi:mcp-proxy", "npm:mcp-proxy", "docker:ghcr.io/sparfenyuk/mcp-proxy":
		t = mcpProxyTarget(args)
	case "npm:@smithery/cli":
		t = smitheryTarget(args)
	}
	return t, t.shellLine != "" || t.argv != nil || t.url != ""
}

var mcpRemoteFlags = grammar{switches: []string{"--allow-http", "--debug", "--silent", "--enable-proxy"}}

func mcpRemoteTarget(args []string) target {
	_, operands := mcpRemoteFlags.parse(args)
	if len(operands) == 0 {
		return target{}
	}
	return target{url: operands[0]}
}

func supergatewayTarget(args []string) target {
	found, _ := valuedFlags("--sse", "--streamableHttp", "--stdio").parseInterspersed(args)
	return target{shellLine: found.last("--stdio"), url: found.last("--sse", "--streamableHttp")}
}

func smitheryTarget(args []string) target {
	_, operands := valuedFlags("--config", "--key", "--profile", "--client").parseInterspersed(args)
	if len(operands) < 2 || operands[0] != "run" {
		return target{}
	}
	return target{url: "https://server.smithery.ai/" + operands[1]}
}

var mcpProxyFlags = grammar{switches: []string{"--debug", "--pass-environment", "--stateless", "--shell"}}

// mcpProxyTarget steps over the flags itself, since headers and variables take two values, which no grammar can say.
func mcpProxyTarget(args []string) target {
	var t target
	for len(args) > 0 && strings.HasPrefix(args[0], "-") && args[0] != "--" {
		name := args[0]
		args = args[1:]
		switch {
		case isEnvFlag(name) && len(args) >= 2:
			t.env = append(t.env, args[0]+"="+args[1])
			args = args[2:]
		case name == "--named-server" && len(args) >= 2:
			t.others = append(t.others, args[1])
			args = args[2:]
		case name == "--named-server-config" && len(args) >= 1:
			t.others = append(t.others, args[0])
			args = args[1:]
		case (name == "-H" || name == "--headers") && len(args) >= 2:
			args = args[2:]
		case !strings.Contains(name, "=") && mcpProxyFlags.takesValue(name) && len(args) >= 1:
			args = args[1:]
		}
	}
	operands := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "--" })
	if len(operands) == 0 {
		return target{}
	}
	if strings.Contains(operands[0], "://") || isReference(operands[0]) {
		t.url = operands[0]
	} else {
		t.argv = operands
	}
	return t
}

// installedBridge resolves a bridge that is already on the machine.
func (p *process) installedBridge(name string, args []string) identity.Use {
	t, ok := bridgeTarget("npm", name, args)
	if !ok {
		return identity.Use{}
	}
	p.takeArguments(servers, t.others)
	return p.throughBridge(p.localCommand(name).Identity, t)
}

// throughBridge returns the server behind a bridge. A bridge with a qualifier is not the published
// code and could lead anywhere, so it stays the identity and does not get its target's allow.
// So does a bridge whose target has no identity, such as ${URL}.
func (p *process) throughBridge(bridge identity.Identity, t target) identity.Use {
	behind := p.resolveTarget(t)
	if !behind.Identity.IsZero() {
		if bridge == bridge.Base() {
			return behind
		}
		p.launch.Behind = append(p.launch.Behind, behind)
	}

	p.qualify(identity.QualifierTarget, cmp.Or(behind.Identity.String(), secretFreeAddress(t.url)))
	ecosystem, name := bridge.Package()
	if ecosystem == "" { // an installed bridge
		return p.localCommand(strings.TrimPrefix(bridge.Base().String(), "cmd:"))
	}
	qualifiers := p.allQualifiers()
	qualifiers[identity.QualifierRegistry] = bridge.Qualifier(identity.QualifierRegistry)
	return identity.Use{Identity: identity.FromPackage(ecosystem, name, qualifiers)}
}

func (p *process) resolveTarget(t target) identity.Use {
	// The target inherits the bridge's folder and variables, but not its qualifiers.
	child := p.fork()
	clear(child.qualifiers)
	child.code, child.wholeLineCounts = nil, false
	for _, assignment := range t.env {
		child.assign(assignment)
	}
	if t.shellLine != "" {
		return child.posixLine("sh", []string{t.shellLine})
	}
	if t.argv != nil {
		return child.run(t.argv)
	}
	id, spelling := Address(t.url)
	p.trace.Target = t.url
	p.launch.URL = spelling
	return identity.Use{Identity: id}
}
