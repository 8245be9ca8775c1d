package proxy

import (
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/cmd/internal/enforce"
	"github.com/doorman/doorman/registry/gate"
)

// reasonTool is the one tool of a server that was not started.
const reasonTool = "doorman_blocked"

// handshakeRevisions are the revisions of MCP that begin with initialize, newest first.
var handshakeRevisions = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

// A refusal answers a client in the place of a server that was not started.
// Of a server that exits, clients say only that the connection closed.
type refusal struct {
	*session
	decision gate.Decision
	// version is doorman's own.
	version string
	// note tells of settings that are not in force, or is "".
	note string
}

// reason is the text for the agent, which passes it on to the person.
func (r refusal) reason() string {
	const outcome = "doorman did not start this server, so none of its tools are available. " +
		"Once it is allowed, a person can restart it in the client."
	return strings.TrimSpace(r.decision.Explain(false) + "\n" + outcome + "\n" + r.note)
}

// serve answers until the client hangs up.
func (r refusal) serve(stdin io.Reader, stdout io.Writer) {
	toClient := &lineWriter{w: stdout}
	for l := range lines(stdin) {
		if toClient.write(r.fromClient(l, r.answer).back) != nil {
			return
		}
	}
}

func (r refusal) answer(_ jsontext.Value, m message, err error) routing {
	if err != nil {
		return routing{back: r.unreadable("client", m.id, err)}
	}
	if isUse(m) {
		// A call that cannot be read is logged without its tool.
		tool, _, _ := parseCall(m.params)
		enforce.Record(r.at, enforce.ProxyClient, r.action(tool, gate.Arguments{}), r.decision)
	}
	if !m.isRequest() {
		return routing{}
	}
	return routing{back: r.responseTo(m)}
}

func isUse(m message) bool {
	return m.isCall() || m.method == "resources/read" || m.method == "prompts/get"
}

func (r refusal) responseTo(m message) jsontext.Value {
	supported := append([]string{modernRevision}, handshakeRevisions...)
	if revision := m.revision(); revision != "" && !slices.Contains(supported, revision) {
		data := object{"supported": supported, "requested": revision}
		return response{ID: m.id, Error: &rpcError{Code: codeUnsupported, Message: r.reason(), Data: data}}.marshal()
	}
	info := object{"name": "doorman", "title": "Blocked by doorman", "version": r.version}
	capabilities := object{"tools": object{}}
	switch m.method {
	case "initialize":
		return success(m, object{
			"protocolVersion": agreedRevision(m), "capabilities": capabilities, "serverInfo": info, "instructions": r.reason(),
		})
	case "server/discover":
		return uncached(m, object{
			"supportedVersions": supported, "capabilities": capabilities, "instructions": r.reason(),
			"_meta": object{"io.modelcontextprotocol/serverInfo": info},
		})
	case "ping":
		return success(m, object{})
	case "tools/list":
		return uncached(m, object{"tools": []object{r.tool()}})
	// Some clients ask for these lists whatever the capabilities say.
	case "prompts/list":
		return uncached(m, object{"prompts": []object{}})
	case "resources/list":
		return uncached(m, object{"resources": []object{}})
	case "resources/templates/list":
		return uncached(m, object{"resourceTemplates": []object{}})
	}
	switch {
	case m.isCall():
		return failedCall(m, r.reason())
	case isUse(m):
		return failure(m.id, codeRefused, r.reason())
	}
	return failure(m.id, codeNoMethod, r.reason())
}

func (r refusal) tool() object {
	return object{
		"name":        reasonTool,
		"description": r.reason(),
		"inputSchema": object{"type": "object", "properties": object{}},
		// Clients ask a person before they call a tool that lacks these.
		"annotations": object{"readOnlyHint": true, "openWorldHint": false},
	}
}

// agreedRevision is the one that an initialize request asks for, or else the newest that has a handshake.
func agreedRevision(m message) string {
	values, _ := members(m.params, "protocolVersion")
	asked, _ := stringOf(values[0])
	if slices.Contains(handshakeRevisions, asked) {
		return asked
	}
	return handshakeRevisions[0]
}
