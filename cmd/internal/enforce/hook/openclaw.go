package hook

import (
	"cmp"
	_ "embed"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/file/tree"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/registry/gate"
	"github.com/doorman/doorman/registry/gate/shell"
)

//go:embed plugins/openclaw.js
var openClawScript string

const (
	openClawEvent  = "before_tool_call"
	openClawHome   = "${OPENCLAW_STATE_DIR:-${OPENCLAW_HOME:-~}/.openclaw}"
	openClawPlugin = "/extensions/" + PluginID

	openClawPackage = `{
  "name": "doorman-gate",
  "version": "1.0.0",
  "private": true,
  "type": "module",
  "openclaw": {"extensions": ["./index.js"]}
}
`
	openClawManifest = `{
  "id": "` + PluginID + `",
  "name": "doorman",
  "activation": {"onStartup": true, "onCapabilities": ["hook"]},
  "configSchema": {"type": "object", "additionalProperties": false}
}
`
)

// OpenClaw is the OpenClaw assistant. It could ask, but an unattended run would wait for the answer.
var OpenClaw = &Client{
	ID:             clients.OpenClaw,
	VariablePrefix: "OPENCLAW_",
	Naming:         Naming{Lowered: discovery.InOpenClawNames, HasUnlisted: true},
	Wiring: Wiring{
		Folder:   openClawHome,
		UserFile: openClawHome + openClawPlugin + "/index.js",
		Plugin: &Plugin{
			script:    openClawScript,
			Manifests: []Manifest{{"package.json", openClawPackage}, {"openclaw.plugin.json", openClawManifest}},
		},
		Caveat:    "OpenClaw's plugin does not see the servers of a paired node, or those that it hands to another agent's CLI.",
		offSwitch: openClawOffSwitch,
	},
	shellTools: []string{"exec", "bash"},
	editTools:  []string{"write", "edit", "apply_patch"},
	guarded: gate.HookFiles{
		Settings: gate.Settings{
			Files:   []string{"/.openclaw/openclaw.json"},
			Located: []string{"$OPENCLAW_CONFIG_PATH", "$OPENCLAW_STATE_DIR/openclaw.json"},
			Syntax:  gate.JSON5,
			// Any plugin that loads can change what the gate is told.
			Keys:         []string{"plugins", "$include"},
			Environments: []string{"env", "env/vars"},
		},
		Folders:       []string{"/.openclaw", "/.openclaw/extensions"},
		Located:       []string{"$OPENCLAW_STATE_DIR" + openClawPlugin},
		Variables:     []string{"OPENCLAW_CONFIG_PATH", "OPENCLAW_STATE_DIR", "OPENCLAW_HOME"},
		Matches:       inOpenClawPlugin,
		SwitchedOffBy: disablesOpenClawPlugin,
	},
	protocol: openClawProtocol{},
}

func inOpenClawPlugin(path string) bool {
	_, rest, found := strings.Cut(path, "/.openclaw"+openClawPlugin)
	return found && (rest == "" || rest[0] == '/')
}

func disablesOpenClawPlugin(c shell.Command) bool {
	if c.Family() != "openclaw" {
		return false
	}
	if c.HasArg("plugins") && c.HasArg("disable", "uninstall") {
		return c.HasArg(PluginID)
	}
	decidesLoading := func(key string) bool {
		_, setting, _ := strings.Cut(key, ".")
		setting = strings.TrimRight(setting, "[0123456789].")
		lists := []string{"", "enabled", "allow", "deny", "load", "load.paths", "entries"}
		return strings.HasPrefix(key, "plugins") && (slices.Contains(lists, setting) || strings.Contains(key, PluginID))
	}
	return c.HasArg("config") && c.HasArg("set", "unset") && slices.ContainsFunc(c.Args, decidesLoading)
}

// PluginSettings is the object in which OpenClaw lists its plugins.
type PluginSettings struct {
	Path string
	// Pointer is where it stands in the file, as a JSON pointer.
	Pointer string
	// Node is nil if there is no such object yet.
	Node *tree.Node
}

// maxIncludes is how deep OpenClaw follows $include.
const maxIncludes = 10

// OpenClawPlugins finds the "plugins" of OpenClaw's settings, which $include may have put in another file.
func OpenClawPlugins(m host.Machine) PluginSettings {
	path := Locate(m, clients.OpenClawConfig)[0]
	if found, ok := pluginsIn(path, "plugins", maxIncludes); ok {
		return found
	}
	return PluginSettings{Path: path, Pointer: "/plugins"}
}

// pluginsIn looks in one file and those that it includes. With key "", the whole file is the object.
func pluginsIn(path, key string, depth int) (PluginSettings, bool) {
	text, _ := textfile.Read(path)
	root, _ := tree.JSON5(text, nil)
	here := PluginSettings{Path: path, Node: root}
	if key != "" {
		here.Pointer, here.Node = "/"+key, root.Get(key)
	}
	include := root.Get("$include")
	if here.Node != nil {
		include, key = here.Node.Get("$include"), ""
	}
	// Keys beside $include override what it brings, and a later file an earlier one.
	if len(here.Node.Members()) > 1 || depth == 0 {
		return here, here.Node != nil
	}
	for _, item := range slices.Backward(append([]*tree.Node{include}, include.Elements()...)) {
		if !item.Is(tree.String) {
			continue
		}
		included := item.Text
		if !filepath.IsAbs(included) {
			included = filepath.Join(filepath.Dir(path), included)
		}
		if found, ok := pluginsIn(included, key, depth-1); ok {
			return found, true
		}
	}
	return here, here.Node != nil
}

// ListsPlugin reports whether a list of ids has doorman's.
func ListsPlugin(list *tree.Node) bool {
	return slices.ContainsFunc(list.Elements(), func(id *tree.Node) bool { return strings.EqualFold(strings.TrimSpace(id.Text), PluginID) })
}

func openClawOffSwitch(m host.Machine, _ []SettingsFile, _ clients.Scope) *Setting {
	plugins := OpenClawPlugins(m)
	setting := func(keys ...string) *Setting {
		return &Setting{Key: "plugins." + strings.Join(keys, "."), Path: plugins.Path, Line: plugins.Node.Get(keys...).Line}
	}
	allowed := plugins.Node.Get("allow")
	switch {
	case plugins.Node.Get("enabled").Equals(false):
		return setting("enabled")
	case ListsPlugin(plugins.Node.Get("deny")):
		return setting("deny")
	case plugins.Node.Get("entries", PluginID, "enabled").Equals(false):
		return setting("entries", PluginID, "enabled")
	case len(allowed.Elements()) > 0 && !ListsPlugin(allowed):
		return setting("allow")
	}
	return nil
}

type openClawPayload struct {
	pluginPayload
	Kind string `json:"tool_kind,omitempty"`
}

func (*openClawPayload) recognised(use toolUse) bool { return use.Event == openClawEvent }

// call lets tool_call and a script of Code Mode pass, since each tool that they reach comes to the gate by itself.
func (p *openClawPayload) call(use toolUse) Call {
	call := use.call()
	// The payload's folder is the agent's workspace. Servers start where OpenClaw did, as the gate does.
	call.Dirs = []string{"."}
	switch name, args := use.ToolName, call.Arguments; {
	case strings.Contains(name, "__"):
		call.FullName = name
		call.Stated = p.stated()
		call.Readings = readings(strings.TrimPrefix(name, "mcp__"), "__")
		// OpenClaw adds these to each server's own tools.
		last := name[strings.LastIndex(name, "__")+len("__"):]
		if slices.Contains([]string{"resources_list", "resources_read", "prompts_list", "prompts_get"}, last) {
			call.Resources.Tool = last
		}
		return call
	case p.Kind == "code_mode_exec":
		return call.asBuiltIn(p.Kind)
	case name == "plugins":
		return call.asCommand("openclaw plugins " + escape.Shell(args.Get("action")) + " " + escape.Shell(args.Get("pluginId")))
	case name == "process", name == "terminal":
		return call.asCommand(cmp.Or(args.Get("command"), args.Get("data"), args.Get("literal"), args.Get("text")))
	}
	return call.asBuiltIn(use.ToolName)
}

// asCommand makes the call that of a shell with a line that has the same effect.
func (c Call) asCommand(line string) Call {
	c.Input = c.Arguments
	c.Arguments = gate.Argument("command", line)
	return c.asBuiltIn("exec")
}

type openClawProtocol struct{ pluginAnswers }

func (openClawProtocol) newPayload() payload { return new(openClawPayload) }

func (openClawProtocol) sample(s Sample) any {
	use := toolUse{Event: openClawEvent, Cwd: s.Dir}
	switch {
	case s.Server != "":
		use.ToolName = discovery.InOpenClawNames(s.Server) + "__" + strings.ToLower(s.Tool)
		use.ToolInput = s.input()
	case s.Shell != "":
		use.ToolName = "exec"
		use.ToolInput = oneArgument("command", s.Shell)
	default:
		use.ToolName = "write"
		use.ToolInput = oneArgument("path", s.Edit)
	}
	return use
}
