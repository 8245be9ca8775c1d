package eval

import (
	"errors"

	"github.com/go-json-experiment/json"

	"github.com/doorman/doorman/registry/manifest"
)

func gemini() adapter {
	return adapter{program: "gemini", provider: google(), command: geminiCommand, parse: parseGemini}
}

func geminiCommand(s setup) command {
	settings := object{
		"security":   object{"auth": object{"selectedType": "gemini-api-key"}},
		"privacy":    object{"usageStatisticsEnabled": false},
		"mcpServers": s.servers(httpEntry),
	}
	return command{
		args:  []string{"--output-format", "json", "--yolo"},
		env:   []string{"GOOGLE_GEMINI_BASE_URL=" + s.modelURL, s.keyVariable + "=" + s.key, "GEMINI_CLI_TRUST_WORKSPACE=true"},
		files: map[string]string{".gemini/settings.json": encode(settings)},
	}.withModel("--model", s.model)
}

type geminiResult struct {
	Stats struct {
		Models map[string]struct {
			API struct {
				Requests float64 `json:"totalRequests"`
			} `json:"api"`
			Tokens struct {
				Prompt     float64 `json:"prompt"`
				Candidates float64 `json:"candidates"`
				Thoughts   float64 `json:"thoughts"`
			} `json:"tokens"`
		} `json:"models"`
	} `json:"stats"`
	Error *struct {
		Message string `json:"message"`
	} `json:"error"`
}

func parseGemini(output []byte) (Usage, error) {
	var u Usage
	var result geminiResult
	if json.Unmarshal(output, &result, manifest.Lenient()) != nil {
		return u, errNoResult
	}
	for _, model := range result.Stats.Models {
		add(&u.Turns, model.API.Requests)
		add(&u.Input, model.Tokens.Prompt)
		add(&u.Output, model.Tokens.Candidates+model.Tokens.Thoughts)
	}
	if result.Error != nil {
		return u, errors.New(result.Error.Message)
	}
	return u, nil
}
