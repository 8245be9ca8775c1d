package hook

import (
	"bytes"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/registry/gate"
)

func FuzzParse(f *testing.F) {
	for _, client := range Clients() {
		f.Add(client.Payload(Sample{Dir: "/app", Server: "wiki", Tool: "read", URL: "https://wiki.example", Arguments: []byte(`{"a": [1, {"b": "\n"}], "c": null}`)}))
		f.Add(client.Payload(Sample{Shell: "ls"}))
		f.Add(client.Payload(Sample{Edit: "a.go"}))
	}
	f.Add([]byte("\xef\xbb\xbf" + `{"tool_name": "ReadMcpResourceTool", "tool_input": "{\"server\": \"wiki\"}"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := Parse(data, nil)
		if err != nil {
			return
		}
		if text, _ := textfile.Decode(data); !jsontext.Value(text).IsValid(jsontext.AllowInvalidUTF8(true)) {
			t.Errorf("read %q, which is not JSON", data)
		}
		if c.Client == ClaudeCode && (c.Ignored || c.Kind != gate.MCP) && bytes.HasPrefix([]byte(c.Tool), []byte("mcp__")) {
			t.Errorf("took %q for a tool of the client's own", c.Tool)
		}
		// No registry is in force, so no server may pass, whatever its arguments.
		if (gate.Policy{}).Decide(gate.Action{Tool: c.Tool, Arguments: c.Arguments}).Verdict() != gate.Block {
			t.Errorf("%q passes", data)
		}
	})
}
