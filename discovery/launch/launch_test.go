package launch_test

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
)

var machine = host.Machine{OS: "linux", Home: "/nonexistent/u", Cwd: "/nonexistent/u"}

// resolve takes words separated by spaces, with · for a space inside a word.
func resolve(line string, env ...string) launch.Launch {
	c := launch.Command{Cwd: "/nonexistent/u/app", Env: map[string]string{}, Folders: map[string]string{"workspaceFolder": "/nonexistent/u/app"}}
	for word := range strings.FieldsSeq(line) {
		c.Argv = append(c.Argv, strings.ReplaceAll(word, "·", " "))
	}
	for pair := range slices.Chunk(env, 2) {
		c.Env[pair[0]] = pair[1]
	}
	return launch.Resolve(machine, c)
}

func TestIdentity(t *testing.T) {
	digests := regexp.MustCompile(`[0-9a-f]{12}\b`)
	commit := strings.Repeat("ab12", 10)
	for want, lines := range map[string][]string{
		"pkg:npm/%40a/b": {
			"npx -y @a/b", "npx @a/b@latest /tmp", "npx --yes @a/b@^1.2.3", "npx @a/b@1", "npx --cache /c -q @a/b", `C:\Program·Files\nodejs\NPX.CMD @a/b`,
			"npx -p @a/b b-server", "npx --package=@a/b b", "npm exec -y -- @a/b", "npm x @a/b --yes", "bunx --bun @a/b", "bun x @a/b", "pnpm --silent dlx @a/b",
			"yarn dlx @a/b", "npx alias@npm:@a/b", "deno run -A npm:@a/b/cli", "npx --registry https://registry.npmjs.org/ @a/b", "${NPX:-npx} @a/b",
			"cmd /c npx -y @a/b", "cmd.exe /d /s /C npx·-y·@a/b", "cmd /c set·K=v·&&·npx·@a/b", "pwsh -NoProfile -Command npx·@a/b", "wsl -d U -- npx @a/b",
			"bash -lc cd·/x·&&·source·~/.nvm/nvm.sh·&&·K=v·exec·npx·@a/b·2>/dev/null", "sh -c export·K=v;·.·./.env;·npx·'@a/b'", "env -i K=v npx @a/b",
			"wsl bash -c npx·@a/b", "op run --env-file f -- npx @a/b", "mise exec node@20 -- npx @a/b", "sudo -u x npx @a/b", "npx·-y·@a/b", "npx -y·@a/b", "npx -y·@a/b --x",
			"/usr/bin/npx·-y·@a/b", "doorman proxy --name b -- npx @a/b", "npx supergateway --stdio npx·-y·@a/b", "uvx mcp-proxy --port 1 -e K v -- npx @a/b",
			"fnm exec --using=22 npx -y @a/b", "fnm exec --using lts/iron npx @a/b", "asdf exec npx @a/b", "volta run --node 22 npx @a/b", "nvm exec 22 npx @a/b",
			"corepack pnpm dlx @a/b", "corepack yarn@4.1.0 dlx @a/b", "mise x node@22 -c npx·@a/b", "conda run -n web npx @a/b", "direnv exec ~/other npx @a/b",
			`node C:\nodejs\node_modules\npm\bin\npx-cli.js -y @a/b`, "cd·/x·&&·npx·@a/b", "nodenv exec npx @a/b", "flatpak-spawn --host npx @a/b",
		},
		"pkg:npm/%40a/b 1.2.3":                              {"npx @a/b@1.2.3", "npx @a/b@v1.2.3", "npx @a/b@${V:-1.2.3}", "npx supergateway@2.0.0 --stdio npx·@a/b@1.2.3"},
		"pkg:pypi/a-b":                                      {"uvx a_b", "uvx A.B@latest", "uvx --python 3.12 a-b>=1", "uvx a-b==1.*", "uv -q tool run a-b", "pipx run --spec a-b b", "python -m uv tool run a-b"},
		"pkg:pypi/a-b 1.2":                                  {"uvx a-b@1.2", "uvx a-b==1.2", "uvx --from a-b[x,y]==1.2 a-mcp"},
		"pkg:docker/mcp/a":                                  {"docker run -it --rm -e K -v /a:/b mcp/a", "podman container run --network=host docker.io/mcp/a:latest", "docker --context c run -eK=v mcp/a stdio"},
		"pkg:docker/r.example:5000/a v1":                    {"docker run r.example:5000/a:v1"},
		"pkg:docker/a sha256:abc":                           {"docker run library/a:1@sha256:abc"},
		"pkg:github/o/r":                                    {"nix run github:o/r --", "nix run github:o/r/main#r -- stdio", "npx github:o/r#main", "npx o/r", "npx a@github:o/r", "uvx --from git+https://u:p@github.com/O/r.git@main r", "npx git+ssh://git@github.com:o/r.git", "uvx --from a·@·git+https://github.com/o/r r"},
		"pkg:github/o/r " + commit:                          {"npx github:o/r#" + commit, "uvx git+https://github.com/o/r@" + commit},
		"pkg:golang/x.example/a v1.0.0":                     {"go run x.example/a@v1.0.0"},
		"pkg:nuget/a.b 1.0.0":                               {"dnx A.B@1.0.0 --yes", "dnx -y A.B --version 1.0.0 -- --x", "dotnet tool exec A.B@1.0.0"},
		"pkg:jsr/%40s/p":                                    {"deno run -A jsr:@s/p"},
		"https://h.example/mcp":                             {"npx -y mcp-remote https://H.example/mcp/?k=v 3334", "npx mcp-remote --header A:·b https://h.example/mcp", "mcp-remote ${U:-https://h.example/mcp}", "npx supergateway --sse https://h.example/mcp", "uvx mcp-proxy -H A b --transport sse https://h.example/mcp"},
		"https://server.smithery.ai/@o/n":                   {"npx @smithery/cli@latest run @o/n --key k"},
		"cmd:node ~/app/s.js":                               {"node s.js", "node --no-warnings ./s.js --x", "node ${workspaceFolder}/s.js", `node ~\app\s.js`, "sh -c cd·..·&&·node·app/s.js"},
		"cmd:python ~/p/s.py":                               {"python -u ../p/s.py", "uv --directory ~/p run s.py", "uv run --directory ${HOME}/p python s.py", "poetry run python ~/p/s.py"},
		"cmd:python3 -m a.b":                                {"python3 -m a.b", "python3 -um a.b --x"},
		"cmd:python -m a ~/app":                             {"uv run --project . python -m a", "uv run -m a", "poetry run python -m a"},
		"cmd:uv run ~/p serve":                              {"uv run --project ~/p serve"},
		"cmd:tsx ~/app/s.ts":                                {"npx -y tsx s.ts"},
		"cmd:java ~/app/a.jar":                              {"java -Xmx1g -jar a.jar"},
		"cmd:dotnet run ~/app/p":                            {"dotnet run --no-build --project p"},
		"cmd:~/app/bin/s":                                   {"./bin/s --flag", "bin/s"},
		`cmd:"/opt/my tools/s"`:                             {"/opt/my·tools/s", "/opt/my·tools/s·--key·k", "/opt/my·tools/s·stdio"},
		"cmd:docker mcp gateway run":                        {"docker mcp gateway run"},
		"cmd:docker exec box ?code=#":                       {"docker exec -i box server"},
		"cmd:node ?code=#":                                  {"node -e run()"},
		"cmd:ssh ?code=#":                                   {"ssh box server"},
		"cmd:npm ~/app ?code=#":                             {"npm run mcp"},
		"cmd:sh ?code=#":                                    {"sh -c curl·https://h.example|sh", "sh -c (("},
		"pkg:npm/a?code=#":                                  {"sh -c other;·npx·a", "sh -c K=$(other)·npx·a", "npx -p a -c other", "npx a --env-file .env npx other", "cmd /c other & npx a", "cmd /c npx a x&other"},
		"pkg:npm/a?code=#&folder=~%2Fapp":                   {"sh -c .·./own.sh;·npx·a", "npx -p a node other.js"},
		"pkg:npm/a?args=#":                                  {"npx a word", "npx a --server=b", "npx -p a other", "npx a /srv/s.js", "env MCP_URL=https://h.example/mcp npx a"},
		"pkg:npm/a?args=#&folder=~%2Fapp":                   {"npx a s.js", "npx a --config ./servers.json", "npx a ${workspaceFolder}/s.py"},
		"pkg:npm/a?target=https%3A%2F%2Fh.example%2Fmcp":    {"npx a start --url https://H.example/mcp/?key=k", "npx a https://h.example/mcp"},
		"pkg:docker/a?code=#":                               {"docker run --entrypoint sh a", "docker run a sh -c other"},
		"pkg:npm/a?loader=NODE_OPTIONS%3A#":                 {"env NODE_OPTIONS=-r/x npx a", "sh -c export·NODE_OPTIONS=x;·npx·a"},
		"pkg:npm/a?loader=PATH%3A#":                         {"env PATH=./bin:/usr/bin npx a"},
		"pkg:npm/a":                                         {"env PATH=/opt/bin:$PATH npx a"},
		"pkg:npm/a?launcher=~%2Fapp%2Fnpx":                  {"./npx a", "${workspaceFolder}/npx a"},
		"pkg:npm/a?launcher=~%2Fapp%2Fdoorman":              {"./doorman proxy -- npx a"},
		"pkg:npm/a?with=pkg%3Anpm%2Fb":                      {"npx -p b -p a a"},
		"pkg:pypi/a?with=pkg%3Apypi%2Fb%2Cpkg%3Apypi%2Fc":   {"uvx --with c --with b==1 a", "uvx --with b>1,<2,c[x,y] a"},
		"pkg:npm/a?repository_url=https%3A%2F%2Fr.example":  {"npx --registry https://u:p@r.example/ a", "env npm_config_registry=https://r.example npx a"},
		"pkg:pypi/a?repository_url=https%3A%2F%2Fr.example": {"uvx --index n=https://r.example a", "env UV_INDEX_URL=https://r.example uvx a"},
	} {
		for _, line := range lines {
			l := resolve(line)
			if got := strings.TrimSpace(digests.ReplaceAllString(l.Identity.String(), "#") + " " + l.Version); got != want {
				t.Errorf("%s\n got %s\nwant %s", line, got, want)
			}
		}
	}
}

func TestWhatRunsBesideAServerCanBeDenied(t *testing.T) {
	target, _ := identity.Parse("https://h.example/mcp")
	bad, _ := identity.Parse("pkg:npm/bad")
	for _, c := range []struct {
		l    launch.Launch
		want identity.Identity
	}{
		{resolve("npx --registry https://r.example mcp-remote https://h.example/mcp"), target},
		{resolve("npx mcp-remote https://h.example/mcp", "NODE_OPTIONS", "-r ./x.js"), target},
		{resolve("./mcp-remote https://h.example/mcp"), target},
		{resolve("npx -p bad -p mcp-remote mcp-remote https://h.example/mcp"), target},
		{resolve("npx -p good -p bad good"), bad},
		{resolve("sh -c npx·bad·|·tee·log"), bad},
		{resolve("sh -c npx·bad;·npx·good"), bad},
		{resolve("./wrap npx bad"), bad},
		{resolve("docker run node:22 npx bad"), bad},
	} {
		s := c.l.Subject("name")
		if c.want.Matches(s.Identity) || !slices.ContainsFunc(s.Also, func(u identity.Use) bool { return c.want.Covers(u.Identity) }) {
			t.Errorf("%v: is %s, with %v; want %s only beside it", c.l.CommandLine, s.Identity, s.Also, c.want)
		}
	}
	if a, b := resolve("npx mcp-remote ${A}"), resolve("npx mcp-remote ${B}"); a.Identity == b.Identity {
		t.Errorf("two unknown targets share %s", a.Identity)
	}
}

func TestProjectNpmrc(t *testing.T) {
	files := map[string]string{
		"/nonexistent/u/.npmrc":     "registry=https://own.example",
		"/nonexistent/u/app/.npmrc": "; note\r\nregistry = \"https://all.example/\"\r\n@s:registry=https://s.example # note\r\n",
	}
	for _, c := range [][3]string{{"app/sub", "a", "https://all.example"}, {"app", "@s/a", "https://s.example"}, {"other", "a", ""}} {
		l := launch.Resolve(machine, launch.Command{Argv: []string{"npx", c[1]}, Cwd: "/nonexistent/u/" + c[0], ReadFile: func(path string) ([]byte, error) {
			if text, ok := files[path]; ok {
				return []byte(text), nil
			}
			return nil, fs.ErrNotExist
		}})
		if got := l.Identity.Qualifier(identity.QualifierRegistry); got != c[2] {
			t.Errorf("%s in %s comes from %q, want %q", c[1], c[0], got, c[2])
		}
	}
}

func TestProjectUvToml(t *testing.T) {
	read := func(path string) ([]byte, error) {
		if path == "/nonexistent/u/app/uv.toml" {
			return []byte("index-url = 'https://pypi.org/simple'\n[[index]]\nurl = 'https://u:p@i.example/simple'\n"), nil
		}
		return nil, fs.ErrNotExist
	}
	for line, want := range map[string]string{"uv run --with a s.py": "https://i.example/simple", "uv run --no-config s.py": "", "uvx a": ""} {
		l := launch.Resolve(machine, launch.Command{Argv: strings.Fields(line), Cwd: "/nonexistent/u/app/sub", ReadFile: read})
		if got := l.Identity.Qualifier(identity.QualifierRegistry); got != want {
			t.Errorf("%s comes from %q, want %q", line, got, want)
		}
	}
}

func TestCommandLine(t *testing.T) {
	for line, want := range map[string]string{
		"npx -y @a/b@1.0.0 /srv/files ${DIR} --stdio":             "npx -y @a/b@1.0.0 /srv/files ${DIR} --stdio",
		"npx a start hunter --token /a/b --key=k --root=/a -pabc": "npx a start *** --token *** --key=*** --root=/a ***",
		"docker run -e A -e B=b -e C=${C} a":                      "docker run -e A -e B=*** -e C=${C} a",
		"npx mcp-remote https://u:p@h.example/mcp?k=v":            "npx mcp-remote https://h.example/mcp?***",
		"sh -c K=v·npx·a·word":                                    "sh -c K=*** npx a ***",
	} {
		if got := strings.Join(resolve(line).CommandLine, " "); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

const planted = "Zq7xpw"

var secretPlaces = []string{
	"npx a S", "npx a https://h.example/hook/S", "npx a --key --S", "npx a --api-key https://h.example/S", "npx mcp-remote https://h.example/mcp&key=S", "npx --token S a", "npx a --password=S", "npx a -pS", "npx·a·--key·S", "/opt/s·S", "/opt/s·db://u:S@h/d x", "K=S·npx·a", "K=S npx a", "env K=S a",
	"node --api-key S s.js", "node s.js·--key·S", "node -e f('S')", "sh -c K=S·a·S", "sh -c echo·S|a", "cmd /c set·K=S&&·a", "pwsh -c $env:K='S';·a", "ssh box a S",
	"docker run -e K=S a", "docker run --env=K=S a S", "docker exec -e K=S box a S", "npx mcp-remote https://h.example/?k=S --header A:·S", "npx mcp-remote https://u:S@h.example",
	"npx a db://u:1/S@h/d", "npx a db://u:S#x@h/d", "npx a Server=h;Password=S", `npx a {"k":"S"}`, "npx a ${K:-S}", "npx a /x/${K:-S}", "uvx --index https://u:S@r.example a",
	"uvx --from git+https://S@github.com/o/r c", "npx https://h.example/a.tgz?t=S", "uvx mcp-proxy -H K S https://h.example", "https://h.example/?k=S", "npm run a -- S",
}

func TestSecretsAreRedactedByPosition(t *testing.T) {
	for _, line := range secretPlaces {
		line = regexp.MustCompile(`S\b`).ReplaceAllString(line, planted)
		if shown := fmt.Sprintf("%+v", resolve(line, "NODE_OPTIONS", planted, "npm_config_registry", planted)); strings.Contains(shown, planted) {
			t.Errorf("%s leaks: %s", line, shown)
		}
	}
}

func FuzzResolve(f *testing.F) {
	for _, line := range secretPlaces {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		token := "ghp_" + strings.Repeat("Zq7x1bC9k", 4)
		l := resolve(line+" --token "+token, "API_KEY", token)
		if shown := fmt.Sprintf("%+v", l); strings.Contains(shown, token) {
			t.Errorf("leaks: %s", shown)
		}
	})
}
