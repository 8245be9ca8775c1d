package mcpserver

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/doorman/doorman/cmd/internal/agent"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/test/testenv"
)

type args = map[string]any

// project is a machine whose current folder is ~/app.
type project struct {
	testing.TB
	host.Machine
}

func newProject(t testing.TB) project {
	p := project{t, testenv.Machine(t)}
	p.Cwd = filepath.Join(p.Home, "app")
	p.write(".git/HEAD", "ref: refs/heads/main\n")
	return p
}

func (p project) write(path, text string) { testenv.WriteFile(p, p.Abs(path), text) }

func (p project) link(path, target string) {
	if err := os.Symlink(target, p.Abs(path)); err != nil {
		p.Skip("needs symbolic links:", err)
	}
}

func dossierOf(title, body string) string {
	return fmt.Sprintf("---dossier\n{\"title\": %q, \"risk_level\": \"low\", \"checksum\": {\"hash\": \"%x\"}}\n---\n%s", title, sha256.Sum256([]byte(body)), body)
}

// servers is a config of n servers. Every tenth is unpinned.
func servers(n int) string {
	var entries []string
	for i := range n {
		version := "@1.0.0"
		if i%10 == 9 {
			version = ""
		}
		entries = append(entries, fmt.Sprintf(`"s%d": {"command": "npx", "args": ["-y", "@acme/server-%[1]d%s"]}`, i, version))
	}
	return `{"mcpServers": {` + strings.Join(entries, ",\n") + "}}"
}

// adoptAgent makes the project an agent repository with n tools and n recorded cases.
func (p project) adoptAgent(n int) {
	source, suite := `SYSTEM_PROMPT = "`+strings.Repeat("You answer support tickets. Mask card numbers. ", 1+n/20)+"\"\n", "cases:\n"
	for i := range n {
		source += fmt.Sprintf("@tool\ndef find_%d(query: str):\n    \"\"\"Look it up.\"\"\"\n", i)
		suite += fmt.Sprintf("  - {id: c%d, transcript_fixture: c.json, expected_tool_calls: [find_0]}\n", i)
	}
	p.write("agent.py", source)
	if _, err := agent.Init(p.Machine, agent.Location{Repo: p.Cwd}, agent.Hints{}, agent.Review{Reviewer: "dana", Date: time.Now()}); err != nil {
		p.Fatal(err)
	}
	p.write(".agent-policy/evals/app_suite.yaml", suite)
	p.write(".agent-policy/evals/fixtures/c.json", `{"tool_calls": ["find_0"], "output": "done"}`)
}

// session is a client of a server in this process.
type session struct {
	testing.TB
	*mcp.ClientSession
	schemas map[string]*jsonschema.Resolved
}

func (p project) serve(opts Options) session {
	opts.Session, opts.Version, opts.Log = standing.Session{Machine: p.Machine, Now: time.Now}, "test", p.Logf
	server, err := New(opts)
	testenv.Must(p, err)
	near, far := mcp.NewInMemoryTransports()
	_, err = server.Connect(p.Context(), far, nil)
	testenv.Must(p, err)
	client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(p.Context(), near, nil)
	testenv.Must(p, err)
	p.Cleanup(func() { client.Close() })
	s := session{p.TB, client, map[string]*jsonschema.Resolved{}}
	for tool, err := range client.Tools(p.Context(), nil) {
		testenv.Must(p, err)
		raw, err := json.Marshal(tool.OutputSchema)
		testenv.Must(p, err)
		s.schemas[tool.Name], err = decode[*jsonschema.Schema](p, string(raw)).Resolve(nil)
		testenv.Must(p, err)
	}
	return s
}

func (s session) call(tool string, arguments args) (text string, refused bool) {
	s.Helper()
	result, err := s.CallTool(s.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	testenv.Must(s, err)
	text = result.Content[0].(*mcp.TextContent).Text
	if !result.IsError {
		testenv.Must(s, s.schemas[tool].Validate(decode[any](s, text)))
	}
	if len(text) > budget+budget/20 {
		s.Errorf("%s answered with %d bytes", tool, len(text))
	}
	return text, result.IsError
}

// answer demands a result that holds each of the wanted texts.
func (s session) answer(tool string, arguments args, wanted ...string) string {
	s.Helper()
	text, refused := s.call(tool, arguments)
	if refused {
		s.Fatalf("%s %v: %s", tool, arguments, text)
	}
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			s.Errorf("%s %v lacks %s: %.1500s", tool, arguments, want, text)
		}
	}
	return text
}

func (s session) refuses(tool string, arguments args, why string) {
	s.Helper()
	if text, refused := s.call(tool, arguments); !refused || !strings.Contains(text, why) {
		s.Errorf("%s %v was not refused with %q: %.500s", tool, arguments, why, text)
	}
}

func decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	testenv.Must(t, json.Unmarshal([]byte(text), &value))
	return value
}
