//go:build unix

package proxy_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/doorman/doorman/cmd/internal/enforce/decisionlog"
	"github.com/doorman/doorman/cmd/internal/enforce/proxy"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/test/testenv"
)

const modern = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}`

func TestOwnResultsSuitTheRequestsRevision(t *testing.T) {
	c := mirror(t, pinnedTools)
	c.refuses(`{"id":1,"method":"tools/call","params":{"name":"new",`+modern+`}}`, `"resultType":"complete"`)
	c.refuses(call(2, "new", `{}`), `"isError":true}}`)

	const list = `{"id":1,"result":{"ttlMs": %d,"tools":[%s],"resultType":"complete","cacheScope":%q}}`
	c.relays(fmt.Sprintf(list, 60000, readTool, "public"))
	c.gets(fmt.Sprintf(list, 60000, changedTool+","+listTool, "public"), fmt.Sprintf(list, 0, listTool, "private"))
}

// blocked is the proxy for a server that no registry allows, and that would leave a file behind.
func blocked(t *testing.T, m host.Machine, stdin io.Reader, stdout io.Writer) proxy.Proxy {
	t.Cleanup(func() {
		if textfile.Exists(m.Abs("started")) {
			t.Error("the server was started")
		}
	})
	return proxy.Proxy{
		Session: standing.Session{Machine: m, Now: time.Now}, Name: "odd\x1b[2J\nname", Argv: []string{"touch", m.Abs("started"), "--token=hunter2"},
		Stdin: stdin, Stdout: stdout, Stderr: io.Discard, Version: "1",
	}
}

func TestABlockedServersReplies(t *testing.T) {
	for sent, want := range map[string]string{
		`"ping"`:                                                 `"result":{}`,
		`"ping","params":{` + modern + `}`:                       `"result":{"resultType":"complete"}`,
		`"prompts/list"`:                                         `"result":{"prompts":[]}`,
		`"tools/list","params":{` + modern + `}`:                 `"ttlMs":0`,
		`"resources/list","params":{` + modern + `}`:             `{"cacheScope":"private","resources":[],"resultType":"complete","ttlMs":0}`,
		`"initialize","params":{"protocolVersion":"2099-01-01"}`: `"protocolVersion":"2025-11-25"`,
		`"resources/read"`:                                       `registry_missing`,
		`"logging/setLevel"`:                                     `"code":-32601`,
		`"server/discover","params":{` + strings.Replace(modern, "2026", "2099", 1) + `}`: `"supported":["2026-07-28",`,
	} {
		var out bytes.Buffer
		in := `{"method":"notifications/initialized"}` + "\n" + `{"id":1,"method":` + sent + `}`
		_, err := blocked(t, testenv.Machine(t), strings.NewReader(in), &out).Run()
		if !errors.Is(err, proxy.ErrBlocked) || !strings.Contains(out.String(), want) || strings.Count(out.String(), "\n") != 1 {
			t.Errorf("%s gave %v and %s, want %s", sent, err, &out, want)
		}
	}
}

func TestAPersonAtATerminalDoesNotWait(t *testing.T) {
	keyboard, _ := io.Pipe()
	p := blocked(t, testenv.Machine(t), keyboard, io.Discard)
	p.ByHand = true
	if _, err := p.Run(); !errors.Is(err, proxy.ErrBlocked) {
		t.Error(err)
	}
}

func TestTheGoSDKReadsWhyAServerIsBlocked(t *testing.T) {
	for _, revision := range []string{"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"} {
		m := testenv.Machine(t)
		stdin, to := io.Pipe()
		from, stdout := io.Pipe()
		p := blocked(t, m, stdin, stdout)
		go func() {
			_, err := p.Run()
			stdout.CloseWithError(err)
		}()
		client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
		session, err := client.Connect(t.Context(), &mcp.IOTransport{Reader: from, Writer: to}, &mcp.ClientSessionOptions{ProtocolVersion: revision})
		testenv.Must(t, err)
		listed, err := session.ListTools(t.Context(), nil)
		testenv.Must(t, err)
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: listed.Tools[0].Name})
		testenv.Must(t, err)
		_ = session.Close()

		agreed := session.InitializeResult()
		for _, text := range []string{agreed.Instructions, listed.Tools[0].Description, result.Content[0].(*mcp.TextContent).Text} {
			if !strings.Contains(text, "`doorman allow ") || strings.Contains(text, "hunter2") || strings.Contains(text, "\x1b") {
				t.Errorf("%s: the reason is %q", revision, text)
			}
		}
		history, _ := decisionlog.Of(m).Read()
		records := history.Records
		if agreed.ProtocolVersion != revision || !result.IsError || len(records) != 2 || records[1].Tool != "doorman_blocked" {
			t.Errorf("%s: agreed on %s, got %+v, and logged %+v", revision, agreed.ProtocolVersion, result, records)
		}
	}
}
