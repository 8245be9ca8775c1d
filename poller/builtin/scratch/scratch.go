// Package scratch prepares the home folder and environment of a server that is
// launched only to be graded. It gets none of the user's secrets, but keeps their
// package-registry settings: without them a private name would resolve in public.
package scratch

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/launch/pkgindex"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/wordlist"
)

// Variables that are kept, in upper case.
const (
	// systemVariables find programs, certificates and the way to the network.
	systemVariables = " PATH PATHEXT LANG LC_ALL TZ SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PROGRAMFILES PROGRAMDATA" +
		" HTTP_PROXY HTTPS_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE PIP_CERT UV_NATIVE_TLS NPM_CONFIG_CAFILE" +
		" DOCKER_HOST JAVA_HOME DOTNET_ROOT GOROOT VOLTA_HOME ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR PYENV_ROOT RUSTUP_HOME NPM_CONFIG_GLOBALCONFIG "
	// registryVariables say where packages come from.
	registryVariables = " NPM_CONFIG_REGISTRY PNPM_CONFIG_REGISTRY YARN_REGISTRY YARN_NPM_REGISTRY_SERVER BUN_CONFIG_REGISTRY COREPACK_NPM_REGISTRY" +
		" PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_NO_INDEX PIP_FIND_LINKS UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL UV_INDEX_STRATEGY" +
		" GOPROXY GOPRIVATE GONOPROXY GONOSUMDB GOSUMDB "
)

// RegistryVariable reports whether a variable says where packages come from.
func RegistryVariable(name string) bool {
	name = strings.ToUpper(name)
	return wordlist.List(registryVariables).Has(name) || strings.HasPrefix(name, "NPM_CONFIG_@") && strings.HasSuffix(name, ":REGISTRY")
}

// Home is a scratch home folder and the environment that goes with it.
type Home struct {
	Dir string
	env map[string]string
}

// New makes a scratch home, which the caller removes.
func New(m host.Machine) (Home, error) {
	dir, err := os.MkdirTemp("", "doorman-launch-")
	if err != nil {
		return Home{}, err
	}
	temp := filepath.Join(dir, "tmp")
	h := Home{dir, map[string]string{
		"HOME": dir, "USERPROFILE": dir, "APPDATA": filepath.Join(dir, ".config"), "LOCALAPPDATA": filepath.Join(dir, ".local"),
		"TMPDIR": temp, "TEMP": temp, "TMP": temp,
		// npx must not wait for an answer, and Go must leave a cache that can be removed.
		"npm_config_yes": "true", "npm_config_update_notifier": "false", "GOFLAGS": "-modcacherw",
	}}
	for name, value := range m.Env {
		if RegistryVariable(name) || strings.Contains(systemVariables, " "+strings.ToUpper(name)+" ") {
			h.env[name] = withoutLogin(value)
		}
	}
	if err := errors.Join(os.Mkdir(temp, 0o700), h.copySettings(m)); err != nil {
		return Home{}, errors.Join(err, h.Remove())
	}
	return h, nil
}

// Set adds a variable, in place of any that differs only in case.
func (h Home) Set(name, value string) {
	maps.DeleteFunc(h.env, func(other, _ string) bool { return strings.EqualFold(other, name) })
	h.env[name] = value
}

// SetRegistry is Set for a registry's address, which is passed on without its login.
func (h Home) SetRegistry(name, address string) { h.Set(name, withoutLogin(address)) }

// Environ returns the whole environment, sorted.
func (h Home) Environ() []string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(h.env)) {
		pairs = append(pairs, name+"="+h.env[name])
	}
	return pairs
}

// Remove deletes the folder and all that the server left in it.
func (h Home) Remove() error { return os.RemoveAll(h.Dir) }

func (h Home) copySettings(m host.Machine) error {
	type settings struct {
		from, to string
		clean    func(string) string
	}
	files := []settings{
		{pkgindex.UserNpmrc(m), ".npmrc", func(text string) string { return npmRegistries(text, m) }},
		{"~/.yarnrc.yml", ".yarnrc.yml", withoutTokens},
		{"~/.bunfig.toml", ".bunfig.toml", withoutTokens},
		{pkgindex.UserUV(m), ".config/uv/uv.toml", withoutTokens},
		{filepath.Join(pkgindex.ConfigHome(m), "go", "env"), ".config/go/env", withoutTokens},
	}
	// Where a file has several places, the last that exists wins.
	for _, path := range pkgindex.UserPip(m) {
		to := ".config/pip/pip.conf"
		if strings.HasPrefix(path, "~/.pip/") {
			to = path[len("~/"):]
		} else if filepath.Base(path) == "pip.ini" {
			to = ".config/pip/pip.ini"
		}
		files = append(files, settings{path, to, withoutTokens})
	}
	for _, file := range files {
		text, err := pkgindex.Read(m, file.from)
		if text != nil {
			err = textfile.Write(filepath.Join(h.Dir, file.to), []byte(withoutLogin(file.clean(string(text)))), 0o600)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// npmRegistries keeps the lines of an .npmrc that say where registries are and how to reach them.
func npmRegistries(text string, m host.Machine) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		key, _, _ := strings.Cut(line, "=")
		key = strings.TrimSpace(key)
		if strings.HasSuffix(key, ":registry") || slices.Contains([]string{"registry", "cafile", "proxy", "https-proxy", "noproxy"}, key) {
			kept.WriteString(os.Expand(strings.TrimSpace(line), m.Getenv) + "\n")
		}
	}
	return kept.String()
}

func withoutLogin(text string) string {
	return regexp.MustCompile(`://[^/\s"']*@`).ReplaceAllString(text, "://")
}

func withoutTokens(text string) string {
	return regexp.MustCompile(`(?i)((?:token|password|authident)"?\s*[=:]\s*)("[^"\n]*"|'[^'\n]*'|\S+)`).ReplaceAllString(text, `$1""`)
}
