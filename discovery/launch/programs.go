package launch

import (
	"path"
	"slices"
	"strings"
)

var shells = []string{"sh", "bash", "zsh", "dash", "ash", "ksh", "fish"}

// runners do whatever their arguments say.
var runners = []string{
	"ssh", "kubectl", "oc", "socat", "nc", "ncat", "websocat", "curl", "wget",
	"cmd", "powershell", "pwsh", "wsl", "env", "sudo", "doas", "su", "eval",
	"xargs", "find", "awk", "sed", "git", "rm", "cp", "cat",
	"npx", "bunx", "pnpx", "uvx", "pipx", "dnx", "docker", "podman", "flatpak", "snap", "jbang", "thv",
	"op", "doppler", "infisical", "dotenvx", "dotenv", "direnv",
	"conda", "mamba", "micromamba", "asdf", "volta", "nvm",
}

// projectRunners do what their arguments and the project in the current folder say.
var projectRunners = []string{
	"npm", "pnpm", "yarn", "uv", "pip", "poetry", "pipenv", "pdm", "hatch", "pixi", "rye",
	"cargo", "go", "make", "just", "task", "mvn", "gradle", "bundle", "mix", "swift", "dart", "composer",
	"nix", "nix-shell", "devbox", "clojure", "clj", "lein", "bb", "docker-compose", "ddev", "lando",
}

// generalPurpose reports whether a program is a tool for running things, and not one server.
func generalPurpose(name string) bool {
	// The Python SDK's mcp runs scripts, but many servers have a command of that name too.
	if name == "mcp" {
		return false
	}
	_, isInterpreter := interpreterFor(name)
	return isInterpreter || slices.Contains(runners, name) || slices.Contains(projectRunners, name)
}

// programName returns the name by which a command is known: npx for C:\node\NPX.CMD.
func programName(command string) string {
	name := strings.ToLower(WithFallbacks(command))
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	if isWindowsProgram(name) {
		return strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

func isWindowsProgram(name string) bool {
	return slices.Contains([]string{".exe", ".cmd", ".bat", ".ps1"}, strings.ToLower(path.Ext(name)))
}
