package mcpserver

import (
	"path/filepath"
	"strings"
	"testing"
)

const outside = "outside the folders"

// withNeighbour puts files that hold the word "hidden" beside the project, in a folder whose name starts like its own.
func withNeighbour(t *testing.T) project {
	p := newProject(t)
	p.write("../app2/x.ds.md", dossierOf("hidden title", "hidden body"))
	for _, name := range []string{".mcp.json", "mcp.json"} {
		p.write("../app2/"+name, `{"mcpServers": {"far": {"url": "https://hidden.example/mcp"}}}`)
	}
	p.write("../app2/npmrc", "registry=https://hidden.example/\n")
	p.write("../app2/hidden.pem", "")
	p.write("../app2/agents/hidden.md", "---\nmcpServers: [hidden]\n---\n")
	p.link("folder", "../app2")
	p.link("file.ds.md", p.Abs("../app2/x.ds.md"))
	return p
}

func TestPathsOutsideAreRefused(t *testing.T) {
	p := withNeighbour(t)
	s := p.serve(Options{})
	for tool, argument := range map[string]string{
		"scan": "path", "verify_dossier": "path", "read_dossier": "path", "list_dossiers": "path", "review_prompt": "repo_path",
		"diff_tool_manifest": "repo_path", "vet_mcp_servers": "repo_path", "run_eval_suite": "repo_path", "run_all_gates": "repo_path",
	} {
		for _, path := range []string{
			"..", "../app2/x.ds.md", "a/../../app2", "../absent", p.Abs("../app2"), p.Abs("../app2/x.ds.md"), "~", "~/app2",
			"file.ds.md", "folder", "folder/x.ds.md", "folder/absent",
		} {
			s.refuses(tool, args{argument: path}, outside)
		}
	}
}

func TestLinksLeadNoScanOrListingOutside(t *testing.T) {
	p := withNeighbour(t)
	p.link(".mcp.json", "../app2/.mcp.json")
	p.link(".cursor", "../app2")
	p.write("../app2/allowlist.json", `{"version": 1, "servers": {"hidden": {"decision": "allow"}}}`)
	p.write("../app2/denylist.json", `{"version": 1, "servers": {}}`)
	p.link("registry", "../app2")
	p.link(".claude", "../app2")
	p.write("sub/.mcp.json", `{"mcpServers": {"files": {"command": "npx", "args": ["@modelcontextprotocol/server-filesystem", "`+filepath.ToSlash(p.Abs("folder"))+`"]}}}`)
	p.link("sub/.npmrc", "../../app2/npmrc")
	s := p.serve(Options{})
	s.answer("scan", nil, outside)
	for _, text := range []string{
		s.answer("scan", args{"path": "."}, outside, `"complete":false`, `"name":"files"`),
		s.answer("list_dossiers", nil, outside, `"count":0`),
		s.answer("registry_status", nil, outside),
		s.answer("registry_status", args{"server": "mcp__far__x"}, `"trust":"unknown"`),
	} {
		if strings.Contains(text, "hidden") {
			t.Errorf("read through a link: %s", text)
		}
	}
}

func TestLinksLeadNoGateOutside(t *testing.T) {
	p := withNeighbour(t)
	p.adoptAgent(1)
	p.write("../app2/agent.py", `SYSTEM_PROMPT = "hidden"`)
	p.write("other/README", "")
	p.link("other/agent.py", "../../app2/agent.py")
	p.link("other/.agent-policy", "../../app2")
	p.serve(Options{}).refuses("review_prompt", args{"repo_path": "other"}, "escapes")
	s := p.serve(Options{PolicyRoot: ".agent-policy"})
	s.refuses("review_prompt", args{"repo_path": "other"}, "escapes")
	s.refuses("review_prompt", args{"profile": "../../../app2/x"}, "leads out")
}

func TestLinksThatStayInsideWork(t *testing.T) {
	p := newProject(t)
	p.write("real/a.ds.md", dossierOf("A", "body"))
	p.write("real/servers.json", servers(1))
	p.write("list/README", "")
	p.link("list/b.ds.md", p.Abs("real/a.ds.md"))
	p.link(".mcp.json", "real/servers.json")
	p.link("../alias", "app")
	for _, root := range []string{"~/app", "~/alias"} {
		s := p.serve(Options{Roots: []string{root}})
		for _, path := range []string{"list/b.ds.md", "~/app/real/a.ds.md", "~/alias/real/a.ds.md"} {
			s.answer("read_dossier", args{"path": path}, `"body":"body"`)
		}
		s.answer("list_dossiers", args{"path": "list"}, `"count":1`)
		s.answer("scan", args{"path": "."}, `"name":"s0"`, `"complete":true`)
	}
}

func TestHomeAndAboveAreFoldersOnlyWhenNamed(t *testing.T) {
	p := newProject(t)
	p.write("a.ds.md", dossierOf("A", "body"))
	p.write(".mcp.json", servers(1))
	for _, p.Cwd = range []string{p.Home, p.Root} {
		s := p.serve(Options{})
		s.refuses("read_dossier", args{"path": "~/app/a.ds.md"}, "--root")
		s.refuses("list_dossiers", nil, "--root")
		s.answer("scan", nil, `"name":"s0"`)
		s.answer("registry_status", nil)
		p.serve(Options{Roots: []string{"~"}}).answer("read_dossier", args{"path": "app/a.ds.md"}, `"body":"body"`)
	}
}

func TestNamedFoldersReplaceTheCurrentOne(t *testing.T) {
	p := withNeighbour(t)
	p.adoptAgent(1)
	s := p.serve(Options{Roots: []string{"../app2"}, PolicyRoot: ".agent-policy"})
	s.answer("read_dossier", args{"path": "x.ds.md"}, "hidden body")
	s.answer("list_dossiers", args{"path": p.Abs(".agent-policy")})
	s.refuses("scan", args{"path": p.Cwd}, outside)
	for _, root := range []string{"absent", "agent.py", ""} {
		if _, err := newFolders(p.Machine, []string{root}, ""); err == nil {
			t.Errorf("took %q for a folder", root)
		}
	}
}
