package wrap

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/configedit"
	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/internal/file/tree"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/registry"
)

// Reasons for which an entry cannot be edited either way.
const (
	notPlain = "its config does not hold its command and args as plain values"
	notSound = "an edit of its command would also change its identity or other settings, as through a YAML anchor"
)

// IsOwn reports whether a server is `doorman mcp`, which needs no proxy.
func IsOwn(s discovery.Server) bool {
	argv := s.Definition.Argv()
	return launch.RunsDoorman(argv, "mcp") && (filepath.IsAbs(argv[0]) || filepath.Base(argv[0]) == argv[0])
}

// whyNotEdited returns why Install changes nothing in a file, or "".
func whyNotEdited(f discovery.File) string {
	if strings.HasSuffix(f.Path, "devcontainer.json") {
		return "it runs in a container, which does not have this doorman"
	}
	return configedit.WhyNotEdited(f)
}

// whyNotWrapped returns why an entry would not work behind the proxy, or cannot be put there, or "".
func (c config) whyNotWrapped(m host.Machine, e discovery.Entry) string {
	d := e.Definition
	switch {
	case !c.isPlaced(e) || len(d.Steps) == 0:
		return notPlain
	case d.Steps[0][0].Reveal() != d.Command.Reveal():
		return "its command is a whole line; put only the program there, and the rest in args"
	case e.Args != nil && !e.Args.Is(tree.Array) && e.Command.Is(tree.String):
		return "its args are not a list"
	}
	if variable := movesRegistry(m, d); variable != "" {
		return "it sets " + variable + ", so the proxy would not find your registry"
	}
	return ""
}

// registryVariables say where the registries are.
func registryVariables(m host.Machine) []string {
	home := "HOME"
	if m.OS == "windows" {
		home = "USERPROFILE"
	}
	return []string{home, "DOORMAN_HOME", registry.DirVariable}
}

// movesRegistry returns a variable by which a definition would send the proxy to another registry than the user's, or "".
func movesRegistry(m host.Machine, d discovery.Definition) string {
	for _, variable := range d.Env {
		value := variable.Value.Reveal()
		onlyPassesOn := secrets.ReplaceReferences(value, func(string) string { return "" }) == ""
		if slices.Contains(registryVariables(m), variable.Name) && value != m.Getenv(variable.Name) && !onlyPassesOn {
			return variable.Name
		}
	}
	return ""
}
