package proxy

import (
	"encoding/json"
	"testing"
)

// FuzzMessage demands that a server with another JSON library finds the method that the proxy judged.
func FuzzMessage(f *testing.F) {
	f.Add([]byte(`[{"jsonrpc": "2.0", "id": 1, "method": "tools\/call", "params": {"name": "a"}}, {"method": "ping", "Method": "x"}]`))
	f.Fuzz(func(t *testing.T, line []byte) {
		messages, _, err := split(line)
		if err != nil {
			return
		}
		for _, raw := range messages {
			ours, err := parseMessage(raw)
			var theirs struct{ Method string }
			if err == nil && (json.Unmarshal(raw, &theirs) != nil || theirs.Method != ours.method) {
				t.Errorf("%s has the method %q, and for others %q", raw, ours.method, theirs.Method)
			}
		}
	})
}
