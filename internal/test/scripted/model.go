// Package scripted is a language model on loopback that makes the tool calls of a script, one a
// turn, and then ends with a text. It speaks the streaming APIs of Anthropic, Gemini and both of
// OpenAI's, so that a real client can run against it, and it records what that client sends.
//
// The turn is the number of tool results in a request, so a retry or a second run gets the same answers.
package scripted

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Script is what the model does in a conversation.
type Script struct {
	Steps []Step
	// Decide, if set, takes the place of Steps. It returns nil to end the conversation.
	Decide func(Request) *Call
	// Text ends the conversation. It also answers a request that offers no tools, such as one for a title.
	Text string
	// Usage is reported for each reply, with PerTool more input tokens for each tool on offer.
	Usage   Usage
	PerTool int
}

// A Step makes one call, given the tools that the client offers.
type Step func(offered []Tool) Call

// Tool is a tool as a client names it to the model. Only the Responses API has namespaces.
type Tool struct{ Namespace, Name string }

// Call is the model's use of a tool.
type Call struct {
	Tool
	Arguments map[string]any
	// Input takes the place of Arguments for a tool of the Responses API that takes free text.
	Input string
}

// Usage counts tokens.
type Usage struct{ Input, Output int }

func (u Usage) total() int { return u.Input + u.Output }

// Request is what a client sent for one turn.
type Request struct {
	Tools []Tool
	// Results holds what the client says came of each call so far.
	Results []string
	Header  http.Header
	Body    string
	At      time.Time
}

// Model serves one script at a time.
type Model struct {
	// URL has no path. The OpenAI APIs are below /v1.
	URL string

	mu       sync.Mutex
	script   Script
	requests []Request
}

// Start serves a model until the test ends.
func Start(t testing.TB) *Model {
	model := new(Model)
	server := httptest.NewServer(model)
	t.Cleanup(server.Close)
	model.URL = server.URL
	return model
}

// Play sets the script and forgets the requests so far.
func (m *Model) Play(script Script) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = script
	m.requests = nil
}

// Requests returns those that offered tools, oldest first.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// A protocol is one vendor's API.
type protocol interface {
	read(body []byte) (Request, error)
	write(out stream, r reply)
}

// reply is a call, or else a text.
type reply struct {
	id    string
	call  *Call
	text  string
	usage Usage
}

func protocolAt(path string) protocol {
	switch {
	case strings.HasSuffix(path, "/messages"):
		return anthropic{}
	case strings.HasSuffix(path, "/responses"):
		return responses{}
	case strings.HasSuffix(path, "/chat/completions"):
		return completions{}
	case strings.HasSuffix(path, ":streamGenerateContent"):
		return gemini{}
	}
	return nil
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	api := protocolAt(r.URL.Path)
	if api == nil || r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	request, err := api.read(body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	request.Header = r.Header
	request.Body = string(body)
	request.At = time.Now()
	w.Header().Set("Content-Type", "text/event-stream")
	api.write(stream{w}, m.answer(request))
}

func (m *Model) answer(request Request) reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	turn := len(request.Results)
	answer := reply{id: fmt.Sprint("turn", turn), text: m.script.Text, usage: m.script.Usage}
	if len(request.Tools) == 0 {
		return answer
	}
	m.requests = append(m.requests, request)
	answer.usage.Input += m.script.PerTool * len(request.Tools)
	if m.script.Decide != nil {
		answer.call = m.script.Decide(request)
	} else if turn < len(m.script.Steps) {
		answer.call = new(m.script.Steps[turn](request.Tools))
	}
	return answer
}

type object = map[string]any

// stream writes server-sent events.
type stream struct{ io.Writer }

func (s stream) data(value object) { fmt.Fprintf(s, "data: %s\n\n", encode(value)) }

// event names its kind twice, as Anthropic's API and the Responses API do.
func (s stream) event(kind string, value object) {
	value["type"] = kind
	fmt.Fprintf(s, "event: %s\n", kind)
	s.data(value)
}

func encode(value object) string {
	if value == nil {
		return "{}"
	}
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// text is a tool's result, which is sent as a string or as a list of parts.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	var parts []struct{ Text string }
	if json.Unmarshal(data, &parts) != nil {
		return json.Unmarshal(data, (*string)(t))
	}
	for _, part := range parts {
		*t += text(part.Text)
	}
	return nil
}
