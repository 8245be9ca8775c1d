package realclients

import (
	"maps"

	"github.com/doorman/doorman/internal/test/scripted"
	"github.com/doorman/doorman/internal/test/witness"
)

var openCode = &client{
	id: "opencode", npm: "opencode-ai", program: "opencode",
	configure: func(m *machine, servers []definition) {
		m.env = append(m.env, "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "npm_config_offline=true")
		defined := object{}
		for _, s := range servers {
			entry := object{}
			if s.command != "" {
				entry = object{"type": "local", "command": append([]string{s.command}, s.args...)}
			}
			maps.Copy(entry, s.own)
			defined[s.name] = entry
		}
		m.writeJSON(".config/opencode/opencode.json", object{
			// It adds this key to a file that lacks it.
			"$schema": "https://opencode.ai/config.json",
			"model":   "scripted/model",
			"provider": object{"scripted": object{
				"npm":     "@ai-sdk/openai-compatible",
				"options": object{"baseURL": m.model.URL + "/v1", "apiKey": "dummy"},
				"models":  object{"model": object{}},
			}},
			"permission": "allow",
			"mcp":        defined,
		})
	},
	headless: func(_ *machine, prompt string) []string { return []string{"run", prompt} },
	mcpTool:  func(server, tool string) scripted.Tool { return scripted.Tool{Name: server + "_" + tool} },
	read: func(s witness.Server) scripted.Step {
		return use("read_mcp_resource", object{"server": s.Name(), "uri": s.URI()})
	},
	listResources: func(s witness.Server) scripted.Step { return use("list_mcp_resources", object{"server": s.Name()}) },
	shell: func(command string) scripted.Step {
		return use("bash", object{"command": command, "description": "A step"})
	},
	create: func(path, text string) scripted.Step { return use("write", object{"filePath": path, "content": text}) },
}
