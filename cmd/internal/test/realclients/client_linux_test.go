package realclients

import (
	"maps"
	"regexp"
	"slices"

	"github.com/doorman/doorman/internal/test/scripted"
	"github.com/doorman/doorman/internal/test/witness"
)

var allClients = []*client{claudeCode, codex, codexCodeMode, gemini, copilot, openCode, openClaw}

type object = map[string]any

// A client is how to drive one real client.
type client struct {
	// id is what doorman calls it, npm its package and program its link in node_modules/.bin.
	id, npm, program string
	// mode tells a second way of running a client from the first.
	mode         string
	needsNewNode bool
	// listFile is where it reads what `doorman export` writes, or "".
	listFile string

	// configure writes the user's settings and servers, and adds to the environment.
	// It approves every tool, so that a refusal can only be doorman's.
	configure func(m *machine, servers []definition)
	// approveHooks may be nil.
	approveHooks func(m *machine)
	// headless returns the arguments of a run with nobody to ask.
	headless func(m *machine, prompt string) []string

	// mcpTool is how it names a server's tool to the model, if both names are plain words.
	mcpTool func(server, tool string) scripted.Tool
	// reach, if set, rewrites a call to a tool that it offers only through another.
	reach func(call scripted.Call, offered []scripted.Tool) scripted.Call
	// read and listResources are nil if it gives the model no such tool.
	read, listResources func(server witness.Server) scripted.Step
	// readsFromAny is set when a read names no server.
	readsFromAny bool
	shell        func(command string) scripted.Step
	// create makes a new file with its edit tool.
	create func(path, text string) scripted.Step
}

// label adds the client's mode to one of its names.
func (c *client) label(name string) string {
	if c.mode == "" {
		return name
	}
	return name + " in " + c.mode
}

// A definition is a server in a config. One without a command is remote.
type definition struct {
	name, command string
	args          []string
	// own are further keys of its entry, as the client spells them.
	own object
}

// byName returns the usual map of servers, each with some more keys.
func byName(servers []definition, more object) object {
	all := object{}
	for _, s := range servers {
		entry := object{}
		if s.command != "" {
			entry = object{"command": s.command, "args": s.args}
		}
		maps.Copy(entry, more)
		maps.Copy(entry, s.own)
		all[s.name] = entry
	}
	return all
}

// use calls one of the client's own tools.
func use(name string, arguments object) scripted.Step {
	return func([]scripted.Tool) scripted.Call {
		return scripted.Call{Tool: scripted.Tool{Name: name}, Arguments: arguments}
	}
}

// call calls a witness's tool by the name that the client offers, however it respells the server's.
// A tool that is not on offer is called all the same.
func (c *client) call(server, tool, text string) scripted.Step {
	return func(offered []scripted.Tool) scripted.Call {
		named := c.mcpTool(server, tool)
		if i := slices.IndexFunc(offered, func(o scripted.Tool) bool { return letters(o) == letters(named) }); i >= 0 {
			named = offered[i]
		}
		return scripted.Call{Tool: named, Arguments: object{"text": text}}
	}
}

// script returns some steps as the client wants them taken.
func (c *client) script(steps []scripted.Step) scripted.Script {
	script := scripted.Script{Text: "Finished.", Usage: scripted.Usage{Input: 100, Output: 10}}
	for _, step := range steps {
		script.Steps = append(script.Steps, func(offered []scripted.Tool) scripted.Call {
			if c.reach == nil {
				return step(offered)
			}
			return c.reach(step(offered), offered)
		})
	}
	return script
}

var punctuation = regexp.MustCompile(`[^A-Za-z0-9]`)

func letters(tool scripted.Tool) string {
	return punctuation.ReplaceAllString(tool.Namespace+tool.Name, "")
}
