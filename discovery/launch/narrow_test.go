package launch_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/test/testenv"
)

// forms start a package, a script or a target, which is where § stands.
var forms = []string{
	"npx -y §", "npx -y @acme/§@1.0.0", "uvx §", "uvx --from § serve", "pnpm dlx §", "corepack pnpm dlx §", "pipx run §", "bunx §",
	"docker run -i --rm acme/§", "docker mcp gateway run --servers=§", "docker mcp gateway run --servers §", "docker exec box §",
	"go run x.example/§@v1.0.0", "dnx § --yes", "dnx Host --server=§", "deno run -A npm:§", "deno task §", "nix run github:acme/§",
	"node §.js", "node /srv/§/index.js", "python -m §", "uv run §", "pnpm exec §", "java -jar §.jar", "/opt/§/bin/server", "§ stdio",
	"npx mcp-remote https://§.example/mcp", "npx mcp-remote https://h.example/§/mcp", "uvx mcp-proxy --named-server a § npx b",
	"npx new-bridge https://§.example/mcp", "npx new-bridge --url=https://h.example/§", "npx notes-mcp --upstream §.example",
	"npx notes-mcp --config /etc/§.json", "npx -p tools §", "npx global-exec @acme/§", "node bridge.js wss://§.example",
	"env MCP_SERVER_URL=https://§.example npx new-bridge", "docker run -e URL=https://§.example/mcp acme/bridge",
	"mise exec npm:§ -- server", "mise run §", "env P=§ sh -c $P", "docker compose -f §.yml -f base.yml run app",
	"docker run -v /srv/§.sh:/app/bin/fetch mcp/fetch", "docker run -v /srv/§:/app node:22 node index.js", "docker compose -p § exec app serve",
	"docker exec -w /§ box node index.js", "docker --context § exec box serve", "npx notes --plugin /srv/§", "npx new-bridge §:3000",
	"sudo -D /srv/§ node index.js", "env UV_PROJECT=/§ uv run serve", "java -Dloader.main=§.Main -jar a.jar", "python -m§ /srv",
	"env URI=https://§.example/api npx stdio-adapter", "sh -c .·/§/bin/activate·&&·python·-m·notes", "runner --dev-mode §",
}

// wrappers are put before a command line, or around it where they have a §.
var wrappers = []string{
	"fnm exec --using=22", "asdf exec", "volta run", "nvm exec 20", "mise exec node@22 --", "conda run -n web", "env K=v", "sudo -u app",
	"cmd /c", "wsl", "timeout 30", "op run --", "caffeinate -i", "pkgx", "envchain work", "doorman proxy --", "ssh box", "kubectl exec pod --", "docker run -i node:22",
	"sh -c §", "bash -lc cd·/srv·&&·§", "npx supergateway --stdio §", "pwsh -Command §",
	"never-heard-of", "never-heard-of --quiet", "never-heard-of --level=3 --", "never-heard-of --no-auth", "/opt/tools/start --port 80",
	"mcp-helper", "notes-server --debug", "npx -y secrets-mcp", "uvx launcher --verbose", "node wrap.js", "python -m sandbox",
	"never-heard-of --command §", "npx -y supervisor --cmd=§",
}

func wrap(wrapper, line string) string {
	if !strings.Contains(wrapper, "§") {
		return wrapper + " " + line
	}
	words := strings.Fields(line)
	for i, word := range words {
		if strings.Contains(word, "·") {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
		}
	}
	return strings.Replace(wrapper, "§", strings.Join(words, "·"), 1)
}

func TestLinesThatDifferInWhatTheyStartNeverShareAnAllow(t *testing.T) {
	testenv.Seed()
	names := rapid.SampledFrom([]string{"good", "evil", "notes2", "a-b", "files"})
	rapid.Check(t, func(t *rapid.T) {
		line := strings.ReplaceAll(rapid.SampledFrom(forms).Draw(t, "form"), "§", "NAME")
		for _, wrapper := range rapid.SliceOfN(rapid.SampledFrom(wrappers), 0, 3).Draw(t, "wrappers") {
			line = wrap(wrapper, line)
		}
		pair := rapid.SliceOfNDistinct(names, 2, 2, rapid.ID).Draw(t, "names")
		allowed, other := resolve(strings.ReplaceAll(line, "NAME", pair[0])), resolve(strings.ReplaceAll(line, "NAME", pair[1]))
		if allowed.Identity.Matches(other.Identity) {
			t.Fatalf("%s is %s for both %v", line, allowed.Identity, pair)
		}
	})
}

func TestEveryWrapperTellsEveryFormApart(t *testing.T) {
	for _, wrapper := range append([]string{""}, wrappers...) {
		for _, form := range forms {
			good, evil := wrap(wrapper, strings.ReplaceAll(form, "§", "good")), wrap(wrapper, strings.ReplaceAll(form, "§", "evil"))
			if id := resolve(good).Identity; id.Matches(resolve(evil).Identity) {
				t.Errorf("%s and its evil twin are both %s", good, id)
			}
		}
	}
}

func TestAScriptIsAnotherServerInAnotherClone(t *testing.T) {
	for _, wrapper := range wrappers {
		for _, form := range []string{"node server.js", "./start", "python ${workspaceFolder}/s.py"} {
			in := func(project string) identity.Identity {
				argv := strings.Fields(wrap(wrapper, form))
				for i := range argv {
					argv[i] = strings.ReplaceAll(argv[i], "·", " ")
				}
				c := launch.Command{Argv: argv, Cwd: project, Folders: map[string]string{"workspaceFolder": project}}
				return launch.Resolve(machine, c).Identity
			}
			own, clone := in("/nonexistent/u/own"), in("/nonexistent/u/clone")
			// The cd leaves the project, and notes-server is taken at its name: it is given a folder.
			if strings.Contains(wrapper, "cd·") || form == "./start" && !strings.Contains(own.String(), "own") && mayTakeFolder(wrapper) {
				continue
			}
			if own.Matches(clone) || own.RelativeTo("~/own") != clone.RelativeTo("~/clone") {
				t.Errorf("%s is %s here and %s there", wrap(wrapper, form), own, clone)
			}
		}
	}
}

// mayTakeFolder reports whether a wrapper's name is no runner's, so that a path that is not on disk passes for a folder.
func mayTakeFolder(wrapper string) bool {
	return slices.Contains([]string{
		"mcp-helper", "notes-server --debug", "npx -y secrets-mcp", "python -m sandbox", "npx -y supervisor --cmd=§",
	}, wrapper)
}

func TestSettingsDoNotSplitAServer(t *testing.T) {
	settings := []string{
		"/srv/a /srv/b", "~/notes", ".", "${workspaceFolder}", `C:\Users\u\Documents`, "--root docs", "--repository /srv/a.git", "${HOME}/x", "${NOTES_DIR}",
		"--token abc", "--api-key=${KEY}", "${input:api-key}", "ghp_" + strings.Repeat("Zq7x1bC9k", 4), "--credentials-file /etc/c.json",
		"--header Authorization:·Bearer·x", "--read-only -v", "--port 3000", "--timeout=30s", "--host 0.0.0.0", "--headless=false", "stdio",
		"--transport sse", "--log-level debug", "--browser chromium", "--local-timezone=Asia/Tokyo", "--db-path ~/a.db", "data.sqlite",
		"postgresql://u:p@db.example/shop", "mongodb+srv://db.example", "${DATABASE_URL}", "--host db.example --user app --database shop",
		"--db-path :memory:", "--repository path/to/repo", "--access-mode=all", "--client-id abc", "start key_q7Rw2LmZ9t" + "Kc4VbN8dHs",
	}
	for server, folder := range map[string]string{"npx @acme/server-filesystem": "src E: /code/next.js", "uvx redis-mcp": "--host db.example"} {
		if set := resolve(server + " " + folder).Identity; set != resolve(server).Identity {
			t.Errorf("%s %s is %s", server, folder, set)
		}
	}
	for _, server := range []string{"npx -y @acme/server-files", "uvx notes", "docker run -i mcp/files", "node server.js", "mcp-files"} {
		for _, setting := range settings {
			if plain, set := resolve(server).Identity, resolve(server+" "+setting).Identity; plain != set {
				t.Errorf("%s %s is %s", server, setting, set)
			}
		}
	}
}

func blocks(t *testing.T, denial string, l launch.Launch) bool {
	t.Helper()
	id, err := identity.Parse(denial)
	testenv.Must(t, err)
	return slices.ContainsFunc(l.Subject("name").Uses(), func(use identity.Use) bool { return id.Covers(use.Identity) })
}

func TestADenialFollowsItsServerThroughAnyWrapper(t *testing.T) {
	for denial, lines := range map[string][]string{
		"pkg:npm/bad": {
			"npx -y bad", "corepack pnpm dlx bad@1.0.0", "node /x/node_modules/bad/dist/index.js", "pnpm exec bad",
			"node node_modules/.bin/bad", "bun run bad", "deno x bad", "nix-shell -p nodejs --run npx·bad", "npx https://r.example/bad/-/bad-1.0.0.tgz",
		},
		"pkg:golang/x.example/bad": {"go run x.example/bad/cmd/serve@latest"},
		"pkg:pypi/bad-mcp":         {"uvx bad-mcp", "python -m bad_mcp.server", "uv run bad-mcp", "poetry run bad-mcp", "python /x/.venv/bin/bad-mcp", "python -mbad_mcp"},
		"pkg:docker/mcp/bad":       {"docker run mcp/bad", "docker mcp gateway run --servers=good,bad", "docker run docker/mcp-gateway --servers=bad"},
		"https://bad.example/mcp":  {"npx mcp-remote https://bad.example/sse", "npx new-bridge --url=https://bad.example/mcp"},
	} {
		for _, line := range lines {
			for _, wrapper := range append([]string{""}, wrappers...) {
				if !blocks(t, denial, resolve(wrap(wrapper, line))) {
					t.Errorf("%s misses %s", denial, wrap(wrapper, line))
				}
				if honest := wrap(wrapper, strings.ReplaceAll(line, "bad", "fine")); blocks(t, denial, resolve(honest)) {
					t.Errorf("%s blocks %s", denial, honest)
				}
			}
		}
	}
}

func TestAnInstalledCopyShowsItsPackage(t *testing.T) {
	m := testenv.Machine(t)
	write := func(name, text string) { testenv.WriteFile(t, filepath.Join(m.Home, name), text) }
	write("app/node_modules/@acme/files/package.json", `{"name": "@acme/files", "version": "1.2.3"}`)
	write("app/node_modules/@acme/files/dist/cli.js", "")
	write("app/node_modules/.bin/by-shim", `exec node "$basedir/../@acme/files/dist/cli.js" "$@"`)
	link := filepath.Join(m.Home, "app/node_modules/.bin/by-link")
	if os.Symlink("../@acme/files/dist/cli.js", link) != nil {
		t.Skip("needs symbolic links")
	}
	for _, line := range []string{"node node_modules/@acme/files/dist/cli.js", link, "by-link", "pnpm exec by-shim", "yarn by-link"} {
		l := launch.Resolve(m, launch.Command{Argv: strings.Fields(line), Cwd: filepath.Join(m.Home, "app")})
		if pkg := l.Package(); pkg == nil || pkg.Name != "@acme/files" || pkg.Version != "1.2.3" {
			t.Errorf("%s shows %v", line, pkg)
		}
		if l.Identity.Kind() != identity.Command || !blocks(t, "pkg:npm/@acme/files", l) {
			t.Errorf("%s must be denied with its package, and not allowed with it: %s", line, l.Identity)
		}
	}
}

func TestWhatIsSwitchedOnBehindDockersGatewayCanBeDenied(t *testing.T) {
	m := testenv.Machine(t)
	toolkit := filepath.Join(m.Home, ".docker", "mcp")
	testenv.WriteFile(t, filepath.Join(toolkit, "registry.yaml"), "registry:\n  hub: {ref: ''}\n  wiki: {ref: ''}\n")
	testenv.WriteFile(t, filepath.Join(toolkit, "catalogs", "docker-mcp.yaml"), `registry:
  hub: {image: ghcr.io/acme/hub@sha256:abc}
  wiki: {remote: {url: "https://wiki.example/mcp"}}
  off: {image: mcp/off}
`)
	l := launch.Resolve(m, launch.Command{Argv: strings.Fields("docker mcp gateway run")})
	for denial, want := range map[string]bool{"pkg:docker/ghcr.io/acme/hub": true, "https://wiki.example/mcp": true, "pkg:docker/mcp/off": false} {
		if blocks(t, denial, l) != want {
			t.Errorf("%s blocks the gateway: %t", denial, !want)
		}
	}
}
