package proxy

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/registry/manifest"
)

// JSON-RPC error codes.
const (
	codeParse   = -32700
	codeInvalid = -32600
	codeRefused = -32003
)

type response struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Result  *toolResult    `json:"result,omitzero"`
	Error   *rpcError      `json:"error,omitzero"`
}

type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

type toolResult struct {
	Content []content `json:"content"`
	IsError bool      `json:"isError"`
}

type content struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func failure(id jsontext.Value, code int, text string) jsontext.Value {
	return response{ID: id, Error: &rpcError{Code: code, Message: text}}.marshal()
}

// failedCall is a tool's own kind of error, which clients show to the agent.
func failedCall(id jsontext.Value, text string) jsontext.Value {
	return response{ID: id, Result: &toolResult{Content: []content{{Type: "text", Text: text}}, IsError: true}}.marshal()
}

func (r response) marshal() jsontext.Value {
	r.Version = "2.0"
	if r.ID.Kind() != '"' && r.ID.Kind() != '0' {
		r.ID = jsontext.Value("null")
	}
	data, _ := json.Marshal(r, manifest.Lenient(), jsontext.PreserveRawStrings(true))
	return data
}
