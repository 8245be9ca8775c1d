// Package devhome generates a developer's home folder, on which to time a scan.
package devhome

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/doorman/doorman/internal/test/testenv"
)

// A part is one kind of folder in a project.
type part struct {
	dir, extension string
	// percent is the share of projects that have it.
	percent, folders, files int
}

// parts make a project of 1,050 entries on average, of which a scan has to look at 420.
var parts = []part{
	{dir: ".", extension: ".ts", percent: 100, folders: 60, files: 360},
	{dir: ".git", percent: 100, folders: 25, files: 80},
	{dir: "node_modules", extension: ".js", percent: 40, folders: 150, files: 850},
	{dir: ".venv/lib/site-packages", extension: ".py", percent: 20, folders: 70, files: 500},
}

type generator struct {
	testing.TB
	*rand.Rand
}

// Generate fills a home with projects of empty files, the same each time. Every other project has
// an MCP config, at its top or deep inside. It returns the number of servers by each config's path.
func Generate(t testing.TB, home string, projects int) map[string]int {
	g := generator{t, rand.New(rand.NewPCG(7, 7))}
	planted := map[string]int{}
	for n := range projects {
		project := filepath.Join(home, g.oneOf("code", "src", "work/clients", "Documents/hack"), fmt.Sprint("project", n))
		sources := g.fill(project, parts[0])
		for _, p := range parts[1:] {
			if g.IntN(100) < p.percent {
				g.fill(project, p)
			}
		}
		if n%2 == 0 {
			config, servers := g.plant(g.oneOf(project, project, g.oneOf(sources...)))
			planted[config] = servers
		}
	}
	return planted
}

func (g generator) oneOf(choice ...string) string { return choice[g.IntN(len(choice))] }

// fill puts each new folder and file into any earlier folder, and returns the folders.
func (g generator) fill(project string, p part) []string {
	folders := []string{filepath.Join(project, p.dir)}
	name := func(n int) string {
		return filepath.Join(g.oneOf(folders...), fmt.Sprint(g.oneOf("api", "billing", "db", "forms", "index", "queue", "routes", "spec"), n))
	}
	for n := range p.folders {
		folders = append(folders, name(n))
		testenv.Must(g, os.MkdirAll(folders[n+1], 0o755))
	}
	for n := range p.files {
		testenv.Must(g, os.WriteFile(name(p.folders+n)+p.extension, nil, 0o644))
	}
	return folders
}

func (g generator) plant(folder string) (config string, count int) {
	name, key := g.oneOf(".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json"), "mcpServers"
	if strings.HasPrefix(name, ".vscode") {
		key = "servers"
	}
	var servers []string
	for n := range 1 + g.IntN(6) {
		definition := g.oneOf(
			`{"command": "npx", "args": ["-y", "@example/tool-%d"]}`,
			`{"command": "uvx", "args": ["example-tool-%d==1.0.0"]}`,
			`{"type": "http", "url": "https://tool-%d.example.com/mcp"}`,
		)
		servers = append(servers, fmt.Sprintf(`"tool%d": `+definition, n, g.IntN(300)))
	}
	config = filepath.Join(folder, name)
	testenv.WriteFile(g, config, fmt.Sprintf("{%q: {\n%s\n}}\n", key, strings.Join(servers, ",\n")))
	return config, len(servers)
}
