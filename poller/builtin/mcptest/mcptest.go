// Package mcptest is a scripted MCP server for tests. It speaks any revision over
// any transport, and sends raw JSON that an SDK would refuse to.
package mcptest

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const modern = "2026-07-28"

// Server answers in one revision only.
type Server struct {
	// Protocol defaults to 2025-11-25.
	Protocol     string
	Instructions string
	// Results gives the raw result of a list method for a cursor. A capability is declared if its method is here.
	Results map[string]func(cursor *string) string

	mu      sync.Mutex
	methods []string
	headers []http.Header
	events  chan string
}

// WithTools returns a server that lists the tools in a raw JSON array.
func WithTools(array string) *Server {
	return &Server{Results: map[string]func(*string) string{"tools/list": Always(`{"tools":` + array + `}`)}}
}

// Always is a list of one page.
func Always(result string) func(*string) string { return func(*string) string { return result } }

// Seen returns the methods that were called and the headers of each HTTP request.
func (s *Server) Seen() ([]string, []http.Header) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.methods), slices.Clone(s.headers)
}

func (s *Server) protocol() string { return cmp.Or(s.Protocol, "2025-11-25") }

// reply answers one message, or returns "" for a notification.
func (s *Server) reply(message []byte) (method, reply string) {
	var m struct {
		ID     jsontext.Value `json:"id"`
		Method string         `json:"method"`
		Params struct {
			Cursor *string        `json:"cursor"`
			Meta   map[string]any `json:"_meta"`
		} `json:"params"`
	}
	_ = json.Unmarshal(message, &m)
	s.mu.Lock()
	s.methods = append(s.methods, m.Method)
	s.mu.Unlock()
	capabilities := map[string]struct{}{}
	for _, kind := range []string{"tools", "prompts", "resources"} {
		if s.Results[kind+"/list"] != nil {
			capabilities[kind] = struct{}{}
		}
	}
	declared, _ := json.Marshal(capabilities)
	instructions, _ := json.Marshal(s.Instructions)
	const info = `{"name":"scripted","version":"1.0.0"}`
	isModern := s.protocol() == modern
	body := `"error":{"code":-32601,"message":"method not found"}`
	switch {
	case m.ID == nil || m.Method == "":
		return m.Method, ""
	case isModern && m.Params.Meta["io.modelcontextprotocol/protocolVersion"] != modern:
		body = `"error":{"code":-32022,"message":"unsupported version","data":{"supported":["` + modern + `"]}}`
	case isModern && m.Method == "server/discover":
		body = fmt.Sprintf(`"result":{"supportedVersions":[%q],"capabilities":%s,"instructions":%s,`+
			`"_meta":{"io.modelcontextprotocol/serverInfo":%s}}`, modern, declared, instructions, info)
	case m.Method == "initialize":
		body = fmt.Sprintf(`"result":{"protocolVersion":%q,"capabilities":%s,"instructions":%s,"serverInfo":%s}`,
			s.protocol(), declared, instructions, info)
	case s.Results[m.Method] != nil:
		body = `"result":` + s.Results[m.Method](m.Params.Cursor)
	}
	return m.Method, fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%s}`, m.ID, body)
}

// ServeStdio answers each line until the input ends.
func (s *Server) ServeStdio(in io.Reader, out io.Writer) {
	for lines := bufio.NewScanner(in); lines.Scan(); {
		if _, reply := s.reply(lines.Bytes()); reply != "" {
			fmt.Fprintln(out, reply)
		}
	}
}

// ServeHTTP serves legacy SSE at /sse and streamable HTTP at any other path. It insists on the headers of its revision.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.headers = append(s.headers, r.Header.Clone())
	if s.events == nil {
		s.events = make(chan string, 16)
	}
	s.mu.Unlock()
	if r.URL.Path == "/sse" && r.Method == http.MethodGet {
		s.stream(w, r)
		return
	}
	if r.URL.Path == "/sse" || r.Method != http.MethodPost {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	message, _ := io.ReadAll(r.Body)
	method, reply := s.reply(message)
	agreed := r.Header.Get("Mcp-Protocol-Version") == s.protocol()
	if s.protocol() == modern {
		agreed = agreed && r.Header.Get("Mcp-Method") == method
	} else {
		agreed = method == "initialize" || agreed && r.Header.Get("Mcp-Session-Id") == "s1"
		w.Header().Set("Mcp-Session-Id", "s1")
	}
	switch {
	case r.URL.Path == "/messages":
		s.events <- reply
		w.WriteHeader(http.StatusAccepted)
	case !agreed:
		w.WriteHeader(http.StatusBadRequest)
	case reply == "":
		w.WriteHeader(http.StatusAccepted)
	default:
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, reply)
	}
}

func (s *Server) stream(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprint(w, "event: endpoint\ndata: /messages\n\n")
	for {
		_ = http.NewResponseController(w).Flush()
		select {
		case reply := <-s.events:
			fmt.Fprintf(w, "event: message\ndata: %s\n\n", reply)
		case <-r.Context().Done():
			return
		}
	}
}
