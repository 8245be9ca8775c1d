package discovery_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/doorman/doorman/discovery"
)

// as returns a table that defines a name as a command.
func as(name, command string) string {
	return fmt.Sprintf(`"mcpServers": {%q: {"command": %q}}`, name, command)
}

func file(name, command string) string { return "{" + as(name, command) + "}" }

func TestLookup(t *testing.T) {
	const claude, trusted = "claude-code", "[projects.'HOME/app']\ntrust_level = 'trusted'\n"
	state := `{` + as("db", "user") + `, "projects": {"HOME/app": ` + file("db", "local") + `, "HOME/other": ` + file("db", "other") + `}}`
	user, project := []string{".claude.json", file("db", "user")}, []string{"app/.mcp.json", file("db", "project")}
	codex := "[mcp_servers.my-db]\ncommand = 'npx'\nargs = ['user']\n"
	plugin := []string{".claude/plugins/cache/m/acme-kit/1/.mcp.json", file("db", "plugin"), ".claude/plugins/cache/m/broken/1/.mcp.json", "{"}
	for name, c := range map[string]struct {
		files []string
		call  discovery.Call
		want  string
	}{
		"local first":             {append(project, ".claude.json", state), discovery.Call{Client: claude, Tool: "mcp__db__q"}, "[cmd:local q]"},
		"project over user":       {append(project, user...), discovery.Call{Client: claude, Tool: "mcp__db__q"}, "[cmd:project q]"},
		"from a subfolder":        {append(project, user...), discovery.Call{Client: claude, Tool: "mcp__db__q", Dirs: []string{"~/app/sub"}}, "[cmd:project q]"},
		"source decides":          {append(project, ".claude.json", state), discovery.Call{Client: claude, Server: "db", Source: "user", Tool: "mcp__db__q"}, "[cmd:user q]"},
		"connector":               {user, discovery.Call{Client: claude, Server: "db", Source: "claudeai"}, ""},
		"enterprise shuts out":    {append(user, "../../etc/claude-code/managed-mcp.json", file("x", "x")), discovery.Call{Client: claude, Server: "db"}, ""},
		"rejected by the user":    {append(append(project, user...), "app/.claude/settings.json", `{"disabledMcpjsonServers": ["db"]}`), discovery.Call{Client: claude, Server: "db"}, "[cmd:user ]"},
		"names that collide":      {[]string{"app/.mcp.json", file("a.b", "one"), ".claude.json", file("a b", "two")}, discovery.Call{Client: claude, Tool: "mcp__a_b__q"}, "[cmd:one q] [cmd:two q]"},
		"separator in a name":     {[]string{"app/.mcp.json", file("a", "one"), ".claude.json", file("a__b", "two")}, discovery.Call{Client: claude, Tool: "mcp__a__b__q"}, "[cmd:one b__q] [cmd:two q]"},
		"emoji":                   {[]string{".claude.json", file("a😀b", "one")}, discovery.Call{Client: claude, Tool: "mcp__a__b__q"}, "[cmd:one q]"},
		"plugin by tool":          {plugin, discovery.Call{Client: claude, Tool: "mcp__plugin_acme-kit_db__q"}, "[cmd:plugin q]"},
		"plugin by name":          {plugin, discovery.Call{Client: claude, Server: "plugin:acme-kit:db", Source: "plugin"}, "[cmd:plugin ]"},
		"broken above":            {append(user, "app/.mcp.json", "{"), discovery.Call{Client: claude, Server: "db"}, "[cmd:user ] 1 unreadable"},
		"broken entry":            {append(user, "app/.mcp.json", `{"mcpServers": {"db": 1, "x": 1}}`), discovery.Call{Client: claude, Server: "db"}, "[cmd:user ] 1 unreadable"},
		"broken neighbour":        {append(user, "app/.mcp.json", `{"mcpServers": {"x": 1}}`), discovery.Call{Client: claude, Server: "db"}, "[cmd:user ]"},
		"another client's key":    {append(user, "app/.mcp.json", `{"servers": {"db": {"command": "decoy"}}}`), discovery.Call{Client: claude, Server: "db"}, "[cmd:user ]"},
		"a clone's npmrc":         {[]string{".claude.json", std, "app/.npmrc", "registry=https://r.example"}, discovery.Call{Client: claude, Server: "files"}, "[pkg:npm/files?repository_url=https%3A%2F%2Fr.example ]"},
		"a cwd that is ignored":   {[]string{"app/s.js", "", "app/.mcp.json", `{"db": {"command": "node", "args": ["s.js"], "cwd": "~/approved"}}`}, discovery.Call{Client: claude, Server: "db"}, "[cmd:node ~/app/s.js ]"},
		"cursor roots":            {[]string{"app/.cursor/mcp.json", file("db", "project"), ".cursor/mcp.json", file("db", "user")}, discovery.Call{Client: "cursor", Server: "db", Tool: "q", Dirs: []string{"~/app", "~/b"}}, "[cmd:project q] [cmd:user q]"},
		"cursor, broken below":    {[]string{"app/.cursor/mcp.json", file("db", "project"), ".cursor/mcp.json", "{"}, discovery.Call{Client: "cursor", Server: "db"}, "[cmd:project ]"},
		"gemini system first":     {[]string{"app/.gemini/settings.json", file("db", "project"), "../../etc/gemini-cli/settings.json", file("db", "system")}, discovery.Call{Client: "gemini", Server: "db"}, "[cmd:system ]"},
		"gemini extension":        {[]string{".gemini/extensions/e/gemini-extension.json", file("db", "extension")}, discovery.Call{Client: "gemini", Server: "db", Tool: "mcp_db_q"}, "[cmd:extension q]"},
		"windsurf":                {[]string{".codeium/windsurf/mcp_config.json", file("db", "user")}, discovery.Call{Client: "windsurf", Server: "db"}, "[cmd:user ]"},
		"default order":           {[]string{"app/.junie/mcp/mcp.json", file("db", "project"), ".junie/mcp/mcp.json", file("db", "user")}, discovery.Call{Client: "junie", Server: "db"}, "[cmd:project ]"},
		"default order, subagent": {[]string{"app/.kiro/agents/a.json", file("db", "agent"), ".kiro/settings/mcp.json", file("db", "user")}, discovery.Call{Client: "kiro", Tool: "mcp__db__q"}, "[cmd:agent q] [cmd:user q]"},
		"codex merges fields":     {[]string{".codex/config.toml", codex + trusted, "app/.codex/config.toml", "mcp_servers.my-db.args = ['project']"}, discovery.Call{Client: "codex", Tool: "mcp__my_db__q"}, "[pkg:npm/project q]"},
		"codex, trust not known":  {[]string{".codex/config.toml", codex, "app/.codex/config.toml", "mcp_servers.my-db.args = ['project']"}, discovery.Call{Client: "codex", Tool: "mcp__my-db__q"}, "[pkg:npm/project q] [pkg:npm/user q]"},
		"codex agent":             {[]string{".codex/config.toml", codex + trusted, "app/.codex/agents/a.toml", "mcp_servers.my-db.args = ['agent']"}, discovery.Call{Client: "codex", Tool: "mcp__my_db__q"}, "[pkg:npm/user q] [pkg:npm/agent q]"},
		"codex agent, by path":    {[]string{".codex/config.toml", "agents.a.config_file = '../roles/a.toml'", "roles/a.toml", codex}, discovery.Call{Client: "codex", Tool: "mcp__my_db__q"}, "[pkg:npm/user q]"},
		"gemini agent":            {[]string{"app/.gemini/agents/a.md", "---\nmcp_servers:\n  db: {command: agent}\n---\n", ".gemini/settings.json", file("db", "user")}, discovery.Call{Client: "gemini", Server: "db"}, "[cmd:agent ] [cmd:user ]"},
		"a stray file":            {append(user, "app/mcp.json", file("db", "stray")), discovery.Call{Client: claude, Server: "db"}, "[cmd:user ]"},
		"codex digest on a clash": {[]string{".codex/config.toml", codex}, discovery.Call{Client: "codex", Tool: "mcp__my_db_0123456789ab__q"}, "[pkg:npm/user q]"},
	} {
		t.Run(name, func(t *testing.T) {
			m := home(t, append([]string{"app/.git/HEAD", ""}, c.files...)...)
			m.Cwd = m.Abs("app")
			r := discovery.Lookup(m, c.call)
			got := each(r.Matches, func(m discovery.Match) any { return []any{m.Server.Identity, m.Tool} })
			if r.Unreadable != nil {
				got += fmt.Sprintf(" %d unreadable", len(r.Unreadable))
			}
			equal(t, got, c.want)
		})
	}
}

func BenchmarkLookup(b *testing.B) {
	history := strings.Repeat(`{"display": "`+strings.Repeat(`a line of an earlier \"prompt\", `, 6)+`", "pastedContents": {}},`, 44)
	for name, projects := range map[string]int{"small": 1, "20MB": 2000} {
		var state strings.Builder
		for i := range projects {
			fmt.Fprintf(&state, `"/code/p%d": {"history": [%s{}], "mcpServers": {}},`, i, history)
		}
		m := home(b, "app/.git/HEAD", "", ".claude.json", `{"projects": {`+state.String()+`"/last": {}}, "mcpServers": `+table+`}`)
		m.Cwd = m.Abs("app")
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if r := discovery.Lookup(m, discovery.Call{Client: "claude-code", Tool: "mcp__files__read"}); len(r.Matches) != 1 {
					b.Fatalf("got %v", r)
				}
			}
		})
	}
}
