package launch

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/file/tree"
	"github.com/doorman/doorman/internal/identity"
)

// dockerGateway resolves `docker mcp gateway run`, which serves the servers that it is given, or else those that are switched on.
func (p *process) dockerGateway(launcher string, args []string) identity.Use {
	p.trace.ServerArgs = args
	p.qualifyByArguments(servers, args)
	if slices.Contains(args, "--enable-all-servers") {
		p.qualifyByArguments(servers, []string{"all"})
	}
	p.suspectBehindGateway(args)
	return p.localCommand(launcher, "mcp", "gateway", "run")
}

func (p *process) suspectBehindGateway(args []string) {
	if p.seeksFormer {
		return
	}
	found, _ := valuedFlags("--servers", "--server", "--oci-ref").parseInterspersed(args)
	names := strings.FieldsFunc(strings.Join(found.values("--servers", "--server", "--oci-ref"), ","), func(r rune) bool { return r == ',' })
	toolkit := filepath.Join(p.machine.Home, ".docker", "mcp")
	if len(names) == 0 {
		for _, server := range p.toolkitServers(filepath.Join(toolkit, "registry.yaml")) {
			names = append(names, server.Key)
		}
	}
	if len(names) == 0 {
		return
	}
	catalog := map[string]*tree.Node{}
	files, _ := filepath.Glob(filepath.Join(toolkit, "catalogs", "*.yaml"))
	for _, file := range files {
		for _, server := range p.toolkitServers(file) {
			catalog[server.Key] = server
		}
	}
	for _, name := range names {
		// Docker's own catalog has most servers as mcp/NAME.
		p.suspectWord("mcp/" + name)
		p.suspectWord(name)
		p.suspectWord(catalog[name].Get("image").Value())
		p.suspectAddress(catalog[name].Get("remote", "url").Value())
	}
}

// toolkitServers reads the Docker MCP Toolkit's list of the servers that are on, or one of its catalogs.
func (p *process) toolkitServers(file string) []*tree.Node {
	text, err := p.command.ReadFile(file)
	if err != nil {
		return nil
	}
	root, _ := tree.YAML(text)
	return root.Get("registry").Members()
}
