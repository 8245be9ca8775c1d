package hook

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Sample is a call with which to prove a hook. Set Server and Tool for an MCP
// call, or else Shell or Edit for one of the client's own tools.
type Sample struct {
	// Dir is the session's project folder. Not every payload has such a field, so run the hook there too.
	Dir          string
	Server, Tool string
	// Arguments is a JSON object, or nil for none.
	Arguments jsontext.Value
	// URL or Argv is what some clients say they are connected to.
	// The others say only the name, which the gate looks up in their configs.
	URL  string
	Argv []string
	// Shell is a command line to run, and Edit the path of a file to write.
	Shell, Edit string
}

// Payload returns what the client puts on the hook's stdin for a sample.
func (c *Client) Payload(s Sample) []byte {
	data, _ := json.Marshal(c.protocol.sample(s), jsontext.AllowInvalidUTF8(true))
	return data
}

// input returns the arguments of an MCP call.
func (s Sample) input() input {
	if s.Arguments == nil {
		return input{sample: jsontext.Value("{}")}
	}
	return input{sample: s.Arguments}
}

// oneArgument returns an object with one string in it.
func oneArgument(name, value string) input {
	object, _ := json.Marshal(map[string]string{name: value}, jsontext.AllowInvalidUTF8(true))
	return input{sample: object}
}
