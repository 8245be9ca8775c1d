package eval

import (
	"bytes"
	"errors"
	"iter"

	"github.com/go-json-experiment/json"

	"github.com/doorman/doorman/registry/manifest"
)

// Agents are the names that --agent takes.
func Agents() []string { return []string{"claude-code", "codex", "gemini", "opencode", Exec} }

// Exec is the agent that is any shell command.
const Exec = "exec"

// An adapter drives one agent, which reads its prompt on standard input.
type adapter struct {
	program string
	// provider is whose API it speaks. It is nil for an agent that is given the keys themselves.
	provider *provider
	command  func(setup) command
	// parse returns what the agent reported, and its own account of why it could not finish.
	parse func(output []byte) (Usage, error)
}

func (e Eval) adapter() (adapter, error) {
	switch e.Agent {
	case "claude-code":
		return claudeCode(), nil
	case "codex":
		return codex(), nil
	case "gemini":
		return gemini(), nil
	case "opencode":
		return openCode(e.Model)
	}
	return shellCommand(e.Command), nil
}

// setup is what one run gives the agent.
type setup struct {
	home string
	// getenv reads the user's own variables.
	getenv func(name string) string
	// model is "" for the agent's default.
	model string
	// modelURL leads to the forwarder, which takes key as a stand-in for the value of keyVariable.
	modelURL, key, keyVariable string
	// server is nil in the baseline.
	server *endpoint
	// budget is what is left under the cost ceiling, in dollars.
	budget float64
}

// endpoint is the relay, under the name that the agent knows the server by.
type endpoint struct {
	name, url string
	// stdio is a command that leads there, for a server that is itself a command.
	stdio []string
}

// command is how to start an agent, less its program.
type command struct {
	args, env []string
	// files are written into its home first, by their paths there.
	files map[string]string
}

// object is a piece of an agent's settings.
type object = map[string]any

func (c command) withModel(flag, model string) command {
	if model != "" {
		c.args = append(c.args, flag, model)
	}
	return c
}

// servers returns an agent's map of servers: empty in the baseline, and else with the one entry.
func (s setup) servers(entry func(endpoint) object) object {
	if s.server == nil {
		return object{}
	}
	return object{s.server.name: entry(*s.server)}
}

func encode(settings object) string {
	text, _ := json.Marshal(settings, manifest.Lenient())
	return string(text)
}

// Usage is what an agent reported of one run. A nil is not measured.
type Usage struct {
	Turns *float64 `json:"turns"`
	// Input includes the tokens that were read from a cache or written to it.
	Input  *float64 `json:"input_tokens"`
	Output *float64 `json:"output_tokens"`
	Cost   *float64 `json:"cost_usd"`
	// firstInput is the size of the first request, in tokens.
	firstInput *float64
}

// add adds to a figure, which is then measured.
func add(figure **float64, more float64) {
	if *figure != nil {
		more += **figure
	}
	*figure = &more
}

var errNoResult = errors.New("it ended without a result")

// events returns the lines of an agent's output that are JSON of some shape.
func events[Event any](output []byte) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		for line := range bytes.Lines(output) {
			var event Event
			if json.Unmarshal(line, &event, manifest.Lenient()) == nil && !yield(event) {
				return
			}
		}
	}
}
