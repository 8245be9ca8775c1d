//go:build unix

package mcpserver

import (
	"syscall"
	"testing"

	"github.com/doorman/doorman/internal/test/testenv"
)

func TestAFIFOBlocksNoTool(t *testing.T) {
	p := newProject(t)
	for _, name := range []string{"pipe.ds.md", ".mcp.json", ".agent-policy"} {
		testenv.Must(t, syscall.Mkfifo(p.Abs(name), 0o600))
	}
	s := p.serve(Options{})
	s.answer("read_dossier", args{"path": "pipe.ds.md"}, "BLOCK", "not a regular file")
	s.answer("list_dossiers", nil, "not a regular file")
	s.answer("scan", args{"path": ".mcp.json"}, "not a regular file")
	s.answer("registry_status", nil, "not a regular file")
	s.refuses("list_dossiers", args{"path": "pipe.ds.md"}, "not a folder")
	s.refuses("run_all_gates", args{"repo_path": "pipe.ds.md"}, "not a folder")
	s.refuses("run_all_gates", nil, "not a folder")
}
