package launch

import (
	"cmp"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
)

// A target is what a bridge leads to: an address, a shell line or a command.
type target struct {
	url, line string
	argv      []string
	// env is NAME=value for each variable that the bridge gives its command.
	env []string
}

// bridgeTarget reads the arguments of a package that only relays to another server.
func bridgeTarget(ecosystem, name string, args []string) (t target, ok bool) {
	switch ecosystem + ":" + strings.ReplaceAll(name, "_", "-") {
	case "npm:mcp-remote":
		_, rest := grammar{switches: "--allow-http --debug --silent --enable-proxy"}.parse(args)
		t.url = first(rest)
	case "npm:supergateway", "docker:supercorp/supergateway":
		found, _ := grammar{valued: "--sse --streamableHttp --stdio"}.interspersed(args)
		t.url, t.line = found.last("--sse --streamableHttp"), found.last("--stdio")
	case "pypi:mcp-proxy", "npm:mcp-proxy", "docker:ghcr.io/sparfenyuk/mcp-proxy":
		t = proxyTarget(args)
	case "npm:@smithery/cli":
		if _, operands := (grammar{valued: "--config --key --profile --client"}).interspersed(args); len(operands) > 1 && operands[0] == "run" {
			t.url = "https://server.smithery.ai/" + operands[1]
		}
	default:
		return t, false
	}
	return t, t.url != "" || t.line != "" || t.argv != nil
}

func first(words []string) string { return last(words[:min(1, len(words))]) }

// proxyTarget reads mcp-proxy's arguments, of which headers and variables take two values.
func proxyTarget(args []string) (t target) {
	g := grammar{switches: "--debug --pass-environment --stateless --shell"}
	for len(args) > 0 && strings.HasPrefix(args[0], "-") && args[0] != "--" {
		width := 1
		switch {
		case among(args[0], "-H --headers -e --env") && len(args) > 2:
			if width = 3; among(args[0], "-e --env") {
				t.env = append(t.env, args[1]+"="+args[2])
			}
		case !strings.Contains(args[0], "=") && g.takesValue(args[0]):
			width = min(2, len(args))
		}
		args = args[width:]
	}
	if args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "--" }); len(args) == 0 {
		return t
	}
	if strings.Contains(args[0], "://") || reference(args[0]) {
		t.url = args[0]
	} else {
		t.argv = args
	}
	return t
}

// installedBridge resolves a bridge that is already on the machine.
func (p *process) installedBridge(name string, args []string) identity.Use {
	if t, ok := bridgeTarget("npm", name, args); ok {
		return p.cross(p.named(name).Identity, t)
	}
	return identity.Use{}
}

// cross returns the server behind a bridge. A bridge that is not the stock one
// could lead anywhere, so it stays the identity and does not inherit an approval.
func (p *process) cross(bridge identity.Identity, t target) identity.Use {
	var behind identity.Use
	inner := p.fork()
	clear(inner.changes)
	for _, pair := range t.env {
		inner.assign(pair)
	}
	switch {
	case t.line != "":
		behind = inner.script("sh", []string{t.line})
	case t.argv != nil:
		behind = inner.run(t.argv)
	default:
		p.trace.Target = t.url
		behind.Identity, p.launch.URL = Address(t.url)
	}
	if bridge == bridge.Base() && !behind.Identity.IsZero() {
		return behind
	}
	if !behind.Identity.IsZero() {
		p.launch.Behind = append(p.launch.Behind, behind)
	}
	p.change(qualifierTarget, cmp.Or(behind.Identity.String(), registry([]string{t.url})))
	ecosystem, name := bridge.Package()
	if ecosystem == "" {
		return p.named(strings.TrimPrefix(bridge.Base().String(), "cmd:"))
	}
	qualifiers := p.qualifiers()
	qualifiers[identity.QualifierRegistry] = bridge.Qualifier(identity.QualifierRegistry)
	return identity.Use{Identity: identity.FromPackage(ecosystem, name, qualifiers)}
}

// Address returns a URL's identity and its secret-free spelling. Either is
// zero when the URL does not give one.
func Address(url string) (id identity.Identity, spelling string) {
	url = Fallbacks(url)
	if _, stray := secrets.StrayPassword(url); stray {
		return identity.Identity{}, ""
	}
	id, _ = identity.FromURL(url)
	spelling, _ = identity.Spelling(url)
	return id, spelling
}
