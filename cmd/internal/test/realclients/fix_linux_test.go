package realclients

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/internal/test/witness"
	"github.com/doorman/doorman/poller/packages/packagestest"
)

// The secrets, by where they are. One has characters that a shell's quotes must keep.
const (
	inVariable = "Zq7x" + "variable'2Lm Z9&tKc4"
	inArgument = "Zq7x" + "argument9tKc4VbN8dHs"
	inBearer   = "Zq7x" + "bearer4VbN8dHs2LmZ9t"
	inHeader   = "Zq7x" + "header8dHs2LmZ9tKc4V"
	inQuery    = "Zq7x" + "query2LmZ9tKc4VbN8dH"
)

// secretServers returns a local and a remote server with a secret in each place, as a client spells them.
func secretServers(c *client, address string) []definition {
	env := object{"GITHUB_TOKEN": inVariable}
	headers := object{"Authorization": "Bearer " + inBearer, "X-Api-Key": inHeader}
	url := address + "/mcp?api_key=" + inQuery
	local := object{"env": env}
	remote := object{"type": "http", "url": url, "headers": headers}
	switch c {
	case codex:
		remote = object{"url": url, "http_headers": headers}
	case openCode:
		local = object{"environment": env}
		remote = object{"type": "remote", "url": url, "headers": headers}
	case openClaw:
		remote = object{"transport": "streamable-http", "url": url, "headers": headers}
	}
	return []definition{
		{name: "notes", command: "npx", args: []string{"-y", "acme-notes", "--api-key", inArgument}, own: local},
		{name: "wiki", own: remote},
	}
}

// publishNotes gives npx an old and a fresh release of a package, which write down what they were given and then run a witness.
func publishNotes(m *machine, given string) {
	npm := packagestest.Start()
	m.Cleanup(npm.Close)
	server := m.addWitness("notes")
	for i, published := range []time.Time{time.Now().AddDate(0, -1, 0), time.Now()} {
		version := fmt.Sprintf("1.%d.0", i)
		script := fmt.Sprintf("#!/bin/sh\necho \"%s|$*|$GITHUB_TOKEN\" > %s\nexec %s\n", version, given, server.Command)
		npm.Publish(packagestest.Package{
			Name: "acme-notes", Version: version, Published: published,
			Files: map[string]string{"run.sh": script}, Bin: map[string]string{"acme-notes": "run.sh"},
		})
	}
	testenv.WriteFile(m, filepath.Join(m.home, ".npmrc"), "registry="+npm.URL+"/npm\n")
}

// serveWiki returns the address of a remote server, and the credentials of each request that it has had.
func serveWiki(t *testing.T) (address string, heard func() []string) {
	server := mcp.NewServer(&mcp.Implementation{Name: "wiki", Version: "1.0.0"}, nil)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	var mu sync.Mutex
	var credentials []string
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			mu.Lock()
			credentials = append(credentials, r.Header.Get("Authorization")+"|"+r.Header.Get("X-Api-Key")+"|"+r.URL.Query().Get("api_key"))
			mu.Unlock()
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(listener.Close)
	return listener.URL, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Compact(slices.Clone(credentials))
	}
}

func TestWhatFixWritesStarts(t *testing.T) {
	for _, c := range []*client{openClaw, openCode, copilot, gemini, codex, claudeCode} {
		t.Run(c.id, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, c)
			given := filepath.Join(m.home, "given.txt")
			publishNotes(m, given)
			address, heard := serveWiki(t)
			c.configure(m, secretServers(c, address))

			secretsFile := filepath.Join(m.home, ".mcp-secrets")
			said := m.doorman("fix", "--secrets", secretsFile, "--write")
			// Codex expands nothing in an argument or a URL.
			wantLeft := 0
			if c == codex {
				wantLeft = 2
			}
			if left := strings.Count(m.doorman("scan", "--format", "json"), `"rule": "literal-secret"`); left != wantLeft || strings.Contains(said, "Zq7x") {
				t.Fatalf("%d secrets are left, or one is shown:\n%s", left, said)
			}

			loaded := m.must("sh", "-c", `. "$0" && env`, secretsFile)
			m.env = strings.Split(strings.TrimSpace(loaded), "\n")
			// A first download is slower than some clients wait for.
			m.must("npm", "exec", "--offline=false", "--yes", "--package", "acme-notes@1.0.0", "--", "true")
			s := m.run(c.call("notes", witness.Echo, "hello"))
			started, _ := os.ReadFile(given)
			if want := "1.0.0|--api-key " + inArgument + "|" + inVariable + "\n"; string(started) != want {
				t.Errorf("the local server was given %q, want %q", started, want)
			}
			if !strings.Contains(s.told[0], m.witness("notes").Reply("hello")) {
				t.Errorf("the model was told %q", s.told[0])
			}
			if want := []string{"Bearer " + inBearer + "|" + inHeader + "|" + inQuery}; !slices.Equal(heard(), want) {
				t.Errorf("the remote server heard %q, want %q", heard(), want)
			}
		})
	}
}

// TestFixBesideClaudeCode has Claude Code add servers while fix edits the same file again and again. Neither may undo the other.
func TestFixBesideClaudeCode(t *testing.T) {
	m := newMachine(t, claudeCode)
	const servers = 12
	script := fmt.Sprintf(`
		for n in $(seq %d); do "$0" mcp add --scope user "s$n" --env "KEY_${n}_TOKEN=%s$n" -- /bin/true || exit 1; done &
		adding=$!
		while kill -0 $adding 2>/dev/null; do doorman fix --secrets ~/.mcp-secrets --write >/dev/null || exit 1; done
		wait $adding`, servers, inArgument)
	m.must("bash", "-c", script, m.program)
	m.doorman("fix", "--secrets", filepath.Join(m.home, ".mcp-secrets"), "--write")
	config, err := os.ReadFile(filepath.Join(m.home, ".claude.json"))
	testenv.Must(t, err)
	saved := m.must("cat", filepath.Join(m.home, ".mcp-secrets"))
	if strings.Count(string(config), "${MCP_KEY_") != servers || strings.Count(saved, inArgument) != servers {
		t.Errorf("want %d references and secrets:\n%s\n%s", servers, config, saved)
	}
}
