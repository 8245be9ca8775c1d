package mcpserver

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/doorman/doorman/internal/test/testenv"
)

// run returns a program's output, whatever its exit code.
func (p project) run(stdin, program string, words ...string) string {
	p.Helper()
	cmd := exec.CommandContext(p.Context(), program, words...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = p.Cwd, strings.NewReader(stdin), &stderr
	cmd.Env = []string{"HOME=" + p.Home, "USERPROFILE=" + p.Home, "PATH=" + os.Getenv("PATH"), "SYSTEMROOT=" + os.Getenv("SYSTEMROOT")}
	out, err := cmd.Output()
	if len(out) == 0 {
		p.Fatalf("%s %v: %v\n%s", program, words, err, &stderr)
	}
	return string(out)
}

func TestBinary(t *testing.T) {
	doorman := testenv.Binary(t)
	t.Run("the TypeScript client gets the command line's answers", func(t *testing.T) { compareWithCommands(t, doorman) })

	t.Run("it earns an A from its own grader", func(t *testing.T) {
		p := newProject(t)
		command, _ := json.Marshal(doorman)
		p.write(".mcp.json", `{"mcpServers": {"doorman": {"command": `+string(command)+`, "args": ["mcp"]}}}`)
		report := decode[struct{ Grades []args }](t, p.run("", doorman, "grade", "doorman", "--launch", "--format", "json")).Grades[0]
		if report["grade"] != "A" || len(report["findings"].([]any)) > 0 {
			t.Errorf("grade %v, findings %v", report["grade"], report["findings"])
		}
	})

	t.Run("piped requests are answered, after bad lines too", func(t *testing.T) {
		out := newProject(t).run(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\r\n\nnot json\n{}\n"+
			`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"scan"}}`, doorman, "mcp")
		var got []float64
		for line := range strings.Lines(out) {
			reply := decode[struct {
				ID    float64
				Error struct{ Code float64 }
			}](t, line)
			got = append(got, reply.ID+reply.Error.Code)
		}
		if slices.Sort(got); !slices.Equal(got, []float64{-32700, -32600, 1, 2}) {
			t.Errorf("ids and error codes %v:\n%s", got, out)
		}
	})
}

func compareWithCommands(t *testing.T, doorman string) {
	sdk := testenv.NPM(t, "@modelcontextprotocol", "sdk")
	p := newProject(t)
	p.write(".mcp.json", servers(10))
	p.write("~/.cursor/mcp.json", `{"mcpServers": {"wiki": {"url": "https://wiki.example/mcp", "headers": {"Authorization": "Bearer `+strings.Repeat("x7Kq", 8)+`"}}}}`)
	p.write("runbooks/deploy.ds.md", dossierOf("Deploy", "# Deploy\n\nRun \"make\".\n"))
	p.write("runbooks/altered.ds.md", dossierOf("Altered", "one")+"two")
	p.adoptAgent(2)
	p.write("agent.py", "SYSTEM_PROMPT = 'Another prompt.'\n@tool\ndef run_shell(command): ...\n")
	p.run("", doorman, "allow", "s0")
	p.run("", doorman, "deny", "wiki", "--why", "leaks pages")

	same := func(answer args, command any) (any, any) { return answer, command }
	first := func(answer args, command any) (any, any) { return answer, command.([]any)[0] }
	trusts := func(result any) map[any]any {
		byName := map[any]any{}
		for _, server := range result.(args)["servers"].([]any) {
			byName[server.(args)["name"]] = server.(args)["trust"]
		}
		return byName
	}
	repo, check := args{"repo_path": p.Cwd, "profile": "app"}, []string{"agent", "check", p.Cwd, "--gate"}
	calls := []struct {
		Name      string `json:"name"`
		Arguments args   `json:"arguments"`
		command   []string
		pair      func(answer args, command any) (any, any)
	}{
		{"scan", args{}, []string{"scan"}, same},
		{"scan", args{"path": "."}, []string{"scan", "."}, same},
		{"registry_status", args{}, []string{"scan"}, func(answer args, command any) (any, any) { return trusts(answer), trusts(command) }},
		// A plaintext server fails before anything is looked up or contacted.
		{"grade", args{"url": "http://notes.example/mcp"}, []string{"grade", "http://notes.example/mcp"}, func(answer args, command any) (any, any) {
			row := command.(args)["grades"].([]any)[0].(args)
			maps.Copy(row, args{"graded": true, "tool_count": 0.0, "grade": "F", "graded_at": answer["graded_at"]})
			return answer, row
		}},
		{"verify_dossier", args{"path": "runbooks/deploy.ds.md"}, []string{"dossier", "verify", "runbooks/deploy.ds.md"}, same},
		{"verify_dossier", args{"path": "runbooks/altered.ds.md"}, []string{"dossier", "verify", "runbooks/altered.ds.md"}, same},
		{"read_dossier", args{"path": "runbooks/deploy.ds.md"}, []string{"dossier", "read", "runbooks/deploy.ds.md"}, same},
		{"read_dossier", args{"path": "runbooks/altered.ds.md"}, []string{"dossier", "read", "runbooks/altered.ds.md"}, same},
		{"list_dossiers", args{}, []string{"dossier", "list"}, same},
		{"list_dossiers", args{"recursive": false}, []string{"dossier", "list", "--recursive=false"}, same},
		{"review_prompt", repo, append(check, "prompt"), first},
		{"diff_tool_manifest", repo, append(check, "tools"), first},
		{"vet_mcp_servers", args{"profile": "app"}, append(check, "mcp"), first},
		{"run_eval_suite", args{"repo_path": ".", "mode": "static", "record": false}, append(check, "evals"), first},
		{"run_all_gates", repo, check[:3], func(answer args, command any) (any, any) {
			return answer, args{"profile": "app", "overall_status": "fail", "gates": command}
		}},
	}
	script, err := json.Marshal(calls)
	testenv.Must(t, err)
	seen := decode[struct {
		Errors []string
		Tools  []struct {
			Name         string
			OutputSchema args
			Annotations  struct{ ReadOnlyHint bool }
		}
		Results []struct {
			IsError           bool
			Content           []struct{ Text string }
			StructuredContent args
		}
		Resources []struct{ URI, MIMEType, Text string }
	}](t, p.run(string(script), "node", testenv.Repo("cmd", "internal", "mcpserver", "testdata", "client.mjs"), sdk, doorman, "mcp"))

	if len(seen.Errors) > 0 {
		t.Errorf("the client met %q", seen.Errors)
	}
	called := map[string]bool{}
	for i, call := range calls {
		result := seen.Results[i]
		if called[call.Name] = true; result.IsError || !reflect.DeepEqual(decode[args](t, result.Content[0].Text), result.StructuredContent) {
			t.Fatalf("%s: %+v", call.Name, result)
		}
		if notice, _ := result.StructuredContent["notice"].(string); !strings.Contains(notice, "data") {
			t.Errorf("%s does not mark what it quotes as data", call.Name)
		}
		delete(result.StructuredContent, "notice")
		delete(result.StructuredContent, "body_bytes")
		got, want := call.pair(result.StructuredContent, decode[any](t, p.run("", doorman, append(call.command, "--format", "json")...)))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s %v\n got %v\nwant %v", call.Name, call.Arguments, got, want)
		}
	}
	for _, tool := range seen.Tools {
		if !called[tool.Name] || !tool.Annotations.ReadOnlyHint || tool.OutputSchema["properties"] == nil {
			t.Errorf("%s was not called, is not read-only or has no output schema", tool.Name)
		}
	}
	var uris []string
	for _, r := range seen.Resources {
		if r.MIMEType == "text/markdown" && strings.HasPrefix(r.Text, "# ") {
			uris = append(uris, r.URI)
		}
	}
	if want := []string{"dossier://concept", "dossier://protocol", "dossier://security"}; !slices.Equal(uris, want) {
		t.Errorf("resources %v", uris)
	}
}
