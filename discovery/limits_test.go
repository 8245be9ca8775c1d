package discovery_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/test/testenv"
)

func TestAConfigPastALimitKeepsTheServersBeforeIt(t *testing.T) {
	var many []byte
	for i := range 50_000 {
		many = fmt.Appendf(many, `,"%d":{}`, i)
	}
	m := testenv.Machine(t)
	for want, rest := range map[string]string{
		"50,000 servers": string(many),
		"100,000 words":  `,"long":{"command":"` + strings.Repeat("a ", 100_001) + `"}`,
	} {
		inv := discovery.FromBytes(m, filepath.Join(m.Home, "mcp.json"), []byte(`{"mcpServers":{"cat":{"command":"cat"}`+rest+`}}`))
		if fault := inv.Configs[0].Error; fault == nil || !strings.Contains(fault.Cause, want) {
			t.Errorf("got %v, want %q", fault, want)
		}
		if len(inv.Servers) != 1 || inv.Servers[0].Identity.String() != "cmd:cat" {
			t.Errorf("%s: got %d servers, want cmd:cat alone", want, len(inv.Servers))
		}
	}
}

func TestOtherDataInAConfigDoesNotHideItsServers(t *testing.T) {
	m := testenv.Machine(t)
	text := `{"recent": [` + strings.Repeat("0,", 600_000) + `0], "mcpServers": {"cat": {"command": "cat"}}}`
	inv := discovery.FromFiles(m, m.Home, map[string][]byte{"app/.mcp.json": []byte(text)})
	if len(inv.Servers) != 1 || inv.Problems() != nil {
		t.Errorf("got %d servers and %v", len(inv.Servers), inv.Problems())
	}
}
