package eval

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/poller/builtin/probe"
	"github.com/doorman/doorman/registry/manifest"
)

// relay is the server as the agent sees it: MCP over HTTP, with one JSON reply to each request.
// It shows the lists that were graded, and passes calls on.
type relay struct {
	// name is the server's, and isLocal says that it is a command.
	name    string
	isLocal bool
	listing probe.Listing
	call    probe.Caller
	// keys are those that the agent holds.
	keys []string

	calls, failedCalls atomic.Int64
	// firstFailure is what the server said of the first call that failed.
	firstFailure atomic.Pointer[string]
	// withheldKey is set once the agent has put a key into a call.
	withheldKey atomic.Bool
}

func (r *relay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, probe.MaxMessage))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	message, _ := jsonrpc.DecodeMessage(body)
	asked, isRequest := message.(*jsonrpc.Request)
	if !isRequest || !asked.IsCall() {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	result, err := r.answer(request.Context(), asked.Method, jsontext.Value(asked.Params))
	reply, _ := jsonrpc.EncodeMessage(&jsonrpc.Response{ID: asked.ID, Result: []byte(result), Error: err})
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(append(reply, '\n'))
}

func (r *relay) answer(ctx context.Context, method string, params jsontext.Value) (jsontext.Value, error) {
	var result object
	switch method {
	case "tools/call", "resources/read", "prompts/get":
		return r.passOn(ctx, method, params)
	case "initialize":
		result = r.greeting(params)
	case "tools/list":
		result = object{"tools": r.listing.Tools}
	case "prompts/list":
		result = object{"prompts": r.listing.Prompts}
	case "resources/list":
		result = object{"resources": r.listing.Resources}
	case "resources/templates/list":
		result = object{"resourceTemplates": r.listing.Templates}
	case "ping":
	default:
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "method not found"}
	}
	return jsontext.Value(encode(result)), nil
}

// greeting agrees to the agent's revision, as the few methods here are the same in all that have a handshake.
func (r *relay) greeting(params jsontext.Value) object {
	var hello struct {
		Protocol string `json:"protocolVersion"`
	}
	_ = json.Unmarshal(params, &hello, manifest.Lenient())
	capabilities := object{"tools": object{}}
	if len(r.listing.Prompts) > 0 {
		capabilities["prompts"] = object{}
	}
	if len(r.listing.Resources)+len(r.listing.Templates) > 0 {
		capabilities["resources"] = object{}
	}
	greeting := object{"protocolVersion": hello.Protocol, "capabilities": capabilities, "serverInfo": object{"name": "doorman", "version": "1"}}
	if r.listing.Instructions.Kind() == '"' {
		greeting["instructions"] = r.listing.Instructions
	}
	return greeting
}

func (r *relay) passOn(ctx context.Context, method string, params jsontext.Value) (jsontext.Value, error) {
	// Reformatting gives each string one spelling, so that no escape hides a key.
	spelt, _ := jsontext.AppendFormat(nil, params, manifest.Lenient())
	if slices.ContainsFunc(r.keys, func(key string) bool { return bytes.Contains(spelt, []byte(key)) }) {
		r.withheldKey.Store(true)
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "doorman did not pass this call on, since it holds the model's key"}
	}
	r.calls.Add(1)
	result, err := r.call(ctx, method, params)
	var outcome struct {
		IsError bool `json:"isError"`
		Content []struct {
			Text string `json:"text"`
		} `json:"content"`
	}
	_ = json.Unmarshal(result, &outcome, manifest.Lenient())
	if err != nil {
		r.noteFailure(err.Error())
	} else if outcome.IsError {
		var words strings.Builder
		for _, part := range outcome.Content {
			words.WriteString(part.Text)
		}
		r.noteFailure(words.String())
	}
	return result, err
}

func (r *relay) noteFailure(words string) {
	r.failedCalls.Add(1)
	r.firstFailure.CompareAndSwap(nil, &words)
}

// Bridge is a stdio server that leads to the relay whose address a file holds. It returns at the end of its input.
func Bridge(ctx context.Context, addressFile string, in io.Reader, out io.Writer) error {
	address, err := textfile.Read(addressFile)
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, probe.MaxMessage)
	for lines.Scan() {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(address), bytes.NewReader(lines.Bytes()))
		if err != nil {
			return err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		_, err = io.Copy(out, response.Body)
		if err := errors.Join(err, response.Body.Close()); err != nil {
			return err
		}
	}
	return lines.Err()
}
