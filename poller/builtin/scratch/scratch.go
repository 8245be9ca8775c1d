// Package scratch prepares the home folder and environment of a server that is
// launched only to be graded. It gets none of the user's secrets, but keeps their
// package-registry settings: without them a private name would resolve in public.
package scratch

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/weburl"
	"github.com/doorman/doorman/poller/sandbox"
)

// systemVariables are kept because they find programs and their certificates.
var systemVariables = []string{
	"PATH", "PATHEXT", "LANG", "LC_ALL", "TZ", "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PROGRAMFILES", "PROGRAMDATA",
	"PIP_CERT", "UV_NATIVE_TLS", "NPM_CONFIG_CAFILE",
	"DOCKER_HOST", "JAVA_HOME", "DOTNET_ROOT", "GOROOT", "VOLTA_HOME", "ASDF_DIR",
	"ASDF_DATA_DIR", "MISE_DATA_DIR", "PYENV_ROOT", "RUSTUP_HOME", "NPM_CONFIG_GLOBALCONFIG",
}

// registryVariables are kept because they say where packages come from.
var registryVariables = []string{
	"NPM_CONFIG_REGISTRY", "PNPM_CONFIG_REGISTRY", "YARN_REGISTRY",
	"YARN_NPM_REGISTRY_SERVER", "BUN_CONFIG_REGISTRY", "COREPACK_NPM_REGISTRY",
	"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_NO_INDEX", "PIP_FIND_LINKS", "UV_INDEX",
	"UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL", "UV_INDEX_STRATEGY",
	"GOPROXY", "GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOSUMDB",
}

// RegistryVariable reports whether a variable, in whichever case, says where packages come from.
func RegistryVariable(name string) bool {
	name = strings.ToUpper(name)
	ofScope := strings.HasPrefix(name, "NPM_CONFIG_@") && strings.HasSuffix(name, ":REGISTRY")
	return ofScope || slices.Contains(registryVariables, name)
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
	h := Home{Dir: dir, env: map[string]string{
		"HOME": dir, "USERPROFILE": dir, "APPDATA": filepath.Join(dir, ".config"), "LOCALAPPDATA": filepath.Join(dir, ".local"),
		"TMPDIR": temp, "TEMP": temp, "TMP": temp,
		// npx must not wait for an answer, and Go must leave a cache that can be removed.
		"npm_config_yes": "true", "npm_config_update_notifier": "false", "GOFLAGS": "-modcacherw",
	}}
	for name, value := range m.Env {
		if RegistryVariable(name) || sandbox.NetworkVariable(name) || slices.Contains(systemVariables, strings.ToUpper(name)) {
			h.env[name] = weburl.WithoutLogins(value)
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
func (h Home) SetRegistry(name, address string) { h.Set(name, weburl.WithoutLogins(address)) }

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
