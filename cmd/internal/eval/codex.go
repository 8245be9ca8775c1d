package eval

import (
	"errors"

	"github.com/BurntSushi/toml"
)

func codex() adapter {
	return adapter{program: "codex", provider: openAI(), command: codexCommand, parse: parseCodex}
}

func codexCommand(s setup) command {
	settings, _ := toml.Marshal(object{
		"model_provider":  "doorman",
		"model_providers": object{"doorman": object{"name": "doorman", "base_url": s.modelURL, "env_key": s.keyVariable, "wire_api": "responses"}},
		"analytics":       object{"enabled": false},
		"features":        object{"plugins": false},
		// The first turn waits only for a server that is required.
		"mcp_servers": s.servers(func(e endpoint) object {
			return object{"url": e.url, "required": true, "default_tools_approval_mode": "approve"}
		}),
	})
	return command{
		// Its own sandbox cannot start inside doorman's.
		args:  []string{"exec", "--json", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox"},
		env:   []string{s.keyVariable + "=" + s.key},
		files: map[string]string{".codex/config.toml": string(settings)},
	}.withModel("--model", s.model)
}

type codexEvent struct {
	Type  string `json:"type"`
	Usage struct {
		Input  float64 `json:"input_tokens"`
		Output float64 `json:"output_tokens"`
	} `json:"usage"`
	Error struct {
		Message string `json:"message"`
	} `json:"error"`
}

// parseCodex gives no turns, since what Codex calls a turn is the whole run.
func parseCodex(output []byte) (Usage, error) {
	for event := range events[codexEvent](output) {
		switch event.Type {
		case "turn.completed":
			return Usage{Input: &event.Usage.Input, Output: &event.Usage.Output}, nil
		case "turn.failed":
			return Usage{}, errors.New(event.Error.Message)
		}
	}
	return Usage{}, errNoResult
}
