package eval

import (
	"cmp"
	"errors"
	"path/filepath"
	"strconv"
)

func claudeCode() adapter {
	return adapter{program: "claude", provider: anthropic(), command: claudeCommand, parse: parseClaude}
}

func claudeCommand(s setup) command {
	return command{
		args: []string{
			"--print", "--output-format", "stream-json", "--verbose", "--permission-mode", "bypassPermissions",
			"--strict-mcp-config", "--mcp-config", filepath.Join(s.home, "mcp.json"),
			// The server could put settings into the folder that it shares.
			"--setting-sources", "user",
			"--max-budget-usd", strconv.FormatFloat(s.budget, 'f', -1, 64),
		},
		env: []string{
			"ANTHROPIC_BASE_URL=" + s.modelURL, s.keyVariable + "=" + s.key, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
			// With tool search the model would see only the tools' names, and their list would go unmeasured.
			"ENABLE_TOOL_SEARCH=" + cmp.Or(s.getenv("ENABLE_TOOL_SEARCH"), "false"),
		},
		files: map[string]string{"mcp.json": encode(object{"mcpServers": s.servers(httpEntry)})},
	}.withModel("--model", cmp.Or(s.model, s.getenv("ANTHROPIC_MODEL")))
}

func httpEntry(e endpoint) object { return object{"type": "http", "url": e.url} }

type claudeEvent struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	Message struct {
		Usage struct {
			Input        float64 `json:"input_tokens"`
			CacheWritten float64 `json:"cache_creation_input_tokens"`
			CacheRead    float64 `json:"cache_read_input_tokens"`
		} `json:"usage"`
	} `json:"message"`

	IsError bool     `json:"is_error"`
	Result  string   `json:"result"`
	Turns   *float64 `json:"num_turns"`
	Cost    *float64 `json:"total_cost_usd"`
	// Models includes those of subagents, which the result's own usage leaves out.
	Models map[string]struct {
		Input        float64 `json:"inputTokens"`
		CacheWritten float64 `json:"cacheCreationInputTokens"`
		CacheRead    float64 `json:"cacheReadInputTokens"`
		Output       float64 `json:"outputTokens"`
	} `json:"modelUsage"`
}

func parseClaude(output []byte) (Usage, error) {
	var u Usage
	var result claudeEvent
	for event := range events[claudeEvent](output) {
		if event.Type == "assistant" && u.firstInput == nil {
			request := event.Message.Usage
			u.firstInput = new(request.Input + request.CacheWritten + request.CacheRead)
		}
		if event.Type == "result" {
			result = event
		}
	}
	u.Turns = result.Turns
	u.Cost = result.Cost
	for _, model := range result.Models {
		add(&u.Input, model.Input+model.CacheWritten+model.CacheRead)
		add(&u.Output, model.Output)
	}
	switch {
	case result.Type == "":
		return u, errNoResult
	case result.Subtype == "error_max_budget_usd":
		return u, errCeiling
	case result.IsError:
		return u, errors.New(cmp.Or(result.Result, result.Subtype))
	}
	return u, nil
}
