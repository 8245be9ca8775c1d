package eval

import (
	"cmp"
	"errors"
	"strings"
)

// openCode takes the provider from the model's name, as in anthropic/claude-sonnet-5.
func openCode(model string) (adapter, error) {
	a := adapter{program: "opencode", parse: parseOpenCode}
	providerName, modelName, _ := strings.Cut(model, "/")
	// OpenCode's base URLs end in the API's version, which of the vendors' own only OpenAI's does.
	var version string
	switch providerName {
	case "anthropic":
		a.provider, version = anthropic(), "/v1"
	case "google":
		a.provider, version = google(), "/v1beta"
	case "openai":
		a.provider = openAI()
	}
	if a.provider == nil || modelName == "" {
		return a, errors.New("opencode needs --model anthropic/NAME, openai/NAME or google/NAME; for another provider use --agent exec")
	}
	a.provider.keyVariables = a.provider.keyVariables[:1]
	a.command = func(s setup) command {
		settings := object{
			"provider": object{providerName: object{
				"options": object{"baseURL": s.modelURL + version, "apiKey": s.key},
				"models":  object{modelName: object{}},
			}},
			"permission": "allow",
			"mcp":        s.servers(func(e endpoint) object { return object{"type": "remote", "url": e.url, "oauth": false} }),
		}
		return command{
			// Without a title it would ask a model for one.
			args:  []string{"run", "--format", "json", "--pure", "--title", "eval", "--model", model},
			env:   []string{"OPENCODE_DISABLE_PROJECT_CONFIG=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1"},
			files: map[string]string{".config/opencode/opencode.json": encode(settings)},
		}
	}
	return a, nil
}

type openCodeEvent struct {
	Type string `json:"type"`
	Part struct {
		Cost   float64 `json:"cost"`
		Tokens struct {
			Input     float64 `json:"input"`
			Output    float64 `json:"output"`
			Reasoning float64 `json:"reasoning"`
			Cache     struct {
				Read    float64 `json:"read"`
				Written float64 `json:"write"`
			} `json:"cache"`
		} `json:"tokens"`
	} `json:"part"`
	Error struct {
		Name string `json:"name"`
		Data struct {
			Message string `json:"message"`
		} `json:"data"`
	} `json:"error"`
}

func parseOpenCode(output []byte) (Usage, error) {
	var u Usage
	for event := range events[openCodeEvent](output) {
		if event.Type == "error" {
			return u, errors.New(cmp.Or(event.Error.Data.Message, event.Error.Name))
		}
		if event.Type != "step_finish" {
			continue
		}
		tokens := event.Part.Tokens
		add(&u.Turns, 1)
		add(&u.Input, tokens.Input+tokens.Cache.Read+tokens.Cache.Written)
		add(&u.Output, tokens.Output+tokens.Reasoning)
		u.firstInput = cmp.Or(u.firstInput, u.Input)
		// It reports no cost as zero, for a model whose price it does not know.
		if event.Part.Cost > 0 {
			add(&u.Cost, event.Part.Cost)
		}
	}
	if u.Turns == nil {
		return u, errNoResult
	}
	return u, nil
}
