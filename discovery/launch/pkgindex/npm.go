package pkgindex

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
)

// NPM is where the user's npm packages come from.
type NPM struct {
	Default Index
	// ownScopes are mapped to a registry other than the public one. They are in lower case, without the @.
	ownScopes map[string]bool
}

// OwnScope reports whether the user maps a package's scope to a registry of its own.
func (n NPM) OwnScope(name string) bool {
	scope, _, scoped := strings.Cut(strings.ToLower(name), "/")
	return scoped && n.ownScopes[strings.TrimPrefix(scope, "@")]
}

// UserNpmrc returns the path of the user's .npmrc.
func UserNpmrc(m host.Machine) string {
	return cmp.Or(m.Getenv("npm_config_userconfig"), m.Getenv("NPM_CONFIG_USERCONFIG"), "~/.npmrc")
}

// ParseNpmrc returns the settings in an .npmrc, with variables left as written.
func ParseNpmrc(text []byte) map[string]string {
	settings := map[string]string{}
	for _, line := range strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if comment := strings.IndexAny(line, ";#"); comment >= 0 {
			line = line[:comment]
		}
		key, value, _ := strings.Cut(line, "=")
		settings[strings.Trim(key, " \t\"'")] = strings.Trim(value, " \t\"'")
	}
	return settings
}

// ReadNPM reads npm's settings, and the scopes that pnpm, Yarn and Bun map.
func ReadNPM(m host.Machine) (NPM, error) {
	settings, err := npmSettings(m)
	if err != nil {
		return NPM{}, err
	}
	n := NPM{Default: newIndex(settings["registry"], PublicNPM()), ownScopes: map[string]bool{}}
	id, _ := identity.FromURL(n.Default.Address)
	for key, value := range settings {
		if scope, ok := strings.CutSuffix(key, ":registry"); ok && !sameAsAny(value, PublicNPM()...) {
			n.ownScopes[strings.TrimPrefix(scope, "@")] = true
		}
		if isLoginKey(key, id.Host()) {
			n.Default.Login = true
		}
	}
	scopes, err := otherScopes(m)
	for _, scope := range scopes {
		n.ownScopes[strings.ToLower(strings.TrimPrefix(scope, "@"))] = true
	}
	return n, err
}

// npmSettings merges npm's files and variables, by lower-case key.
func npmSettings(m host.Machine) (map[string]string, error) {
	settings := map[string]string{}
	global := cmp.Or(m.Getenv("npm_config_globalconfig"), m.Getenv("NPM_CONFIG_GLOBALCONFIG"))
	for _, path := range []string{global, filepath.Join(ConfigHome(m), "pnpm", "rc"), UserNpmrc(m)} {
		text, err := Read(m, path)
		if err != nil {
			return nil, err
		}
		for key, value := range ParseNpmrc(text) {
			settings[strings.ToLower(key)] = os.Expand(value, m.Getenv)
		}
	}
	// Sorted, so that the lower-case spelling of a variable wins.
	for _, name := range slices.Sorted(maps.Keys(m.Env)) {
		if key, ok := strings.CutPrefix(strings.ToLower(name), "npm_config_"); ok && m.Env[name] != "" {
			settings[key] = m.Env[name]
		}
	}
	return settings, nil
}

// isLoginKey reports whether a setting is a login for a registry: _auth, or //HOST/:_authToken and its like.
func isLoginKey(key, registryHost string) bool {
	address, _ := identity.FromURL("https:" + key[:max(strings.LastIndexByte(key, ':'), 0)])
	forHost := address.Host() == registryHost && strings.Contains(key, ":_")
	return forHost || strings.HasPrefix(key, "_auth")
}

// otherScopes returns the scopes that have settings of their own in Yarn or Bun.
func otherScopes(m host.Machine) ([]string, error) {
	// Only the keys are read. A value may be an address or a table.
	var settings struct {
		Yarn map[string]any `yaml:"npmScopes"`
		Bun  struct {
			Scopes map[string]any `toml:"scopes"`
		} `toml:"install"`
	}
	if err := decode(m, "~/.yarnrc.yml", yaml.Unmarshal, &settings); err != nil {
		return nil, err
	}
	err := decode(m, "~/.bunfig.toml", unmarshalTOML, &settings)
	scopes := slices.Collect(maps.Keys(settings.Yarn))
	return slices.AppendSeq(scopes, maps.Keys(settings.Bun.Scopes)), err
}
