package pkgindex

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/host"
)

// Python is where the user's Python packages come from.
type Python struct {
	Default Index
	// Extra are the indexes that are searched as well. An address may hold a login.
	Extra []string
}

// UserUV returns the path of the user's uv.toml.
func UserUV(m host.Machine) string {
	return cmp.Or(m.Getenv("UV_CONFIG_FILE"), filepath.Join(ConfigHome(m), "uv", "uv.toml"))
}

// UserPip returns the places of the user's pip settings. A later one overrides an earlier.
func UserPip(m host.Machine) []string {
	folder := filepath.Join(ConfigHome(m), "pip")
	return []string{
		"~/.pip/pip.conf", filepath.Join(folder, "pip.ini"), filepath.Join(folder, "pip.conf"),
		"~/Library/Application Support/pip/pip.conf", m.Getenv("PIP_CONFIG_FILE"),
	}
}

// pythonSettings gathers settings, strongest first.
type pythonSettings struct {
	main  string
	extra []string
}

func (s *pythonSettings) add(main string, extra ...string) {
	s.main = cmp.Or(s.main, main)
	s.extra = append(s.extra, strings.Fields(strings.Join(extra, " "))...)
}

// ReadPython reads uv's and pip's settings as one. Variables come before the
// user's files and those before the system's; at each level, uv comes before pip.
func ReadPython(m host.Machine) (Python, error) {
	var s pythonSettings
	s.add(cmp.Or(m.Getenv("UV_DEFAULT_INDEX"), m.Getenv("UV_INDEX_URL")), m.Getenv("UV_INDEX"), m.Getenv("UV_EXTRA_INDEX_URL"))
	s.add(m.Getenv("PIP_INDEX_URL"), m.Getenv("PIP_EXTRA_INDEX_URL"))
	system := cmp.Or(m.Getenv("PROGRAMDATA"), filepath.Join(m.Root, "/etc"))
	for level, files := range []struct {
		uv  string
		pip []string
	}{
		{UserUV(m), UserPip(m)},
		{filepath.Join(system, "uv", "uv.toml"), []string{filepath.Join(system, "pip", "pip.ini"), filepath.Join(system, "pip.conf")}},
	} {
		if m.Getenv("UV_NO_CONFIG") == "" && (level == 0 || m.Getenv("UV_CONFIG_FILE") == "") {
			if err := s.readUV(m, files.uv); err != nil {
				return Python{}, err
			}
		}
		for _, path := range slices.Backward(files.pip) {
			if err := s.readPip(m, path); err != nil {
				return Python{}, err
			}
		}
	}
	p := Python{Default: newIndex(unnamed(s.main), PublicPyPI())}
	for _, address := range s.extra {
		if address = unnamed(address); !among(address, slices.Concat(PublicPyPI(), p.Extra, []string{p.Default.Address})...) {
			p.Extra = append(p.Extra, address)
		}
	}
	return p, nil
}

// unnamed drops the name from uv's NAME=URL.
func unnamed(address string) string {
	if name, rest, ok := strings.Cut(address, "="); ok && !strings.Contains(name, "/") {
		return rest
	}
	return address
}

func (s *pythonSettings) readUV(m host.Machine, path string) error {
	var file struct {
		IndexURL string   `toml:"index-url"`
		Extra    []string `toml:"extra-index-url"`
		Index    []struct {
			URL               string
			Default, Explicit bool
		}
	}
	err := decode(m, path, unmarshalTOML, &file)
	for _, index := range file.Index {
		if index.Default {
			s.add(index.URL)
		} else if !index.Explicit {
			s.add("", index.URL)
		}
	}
	s.add(file.IndexURL, file.Extra...)
	return err
}

func (s *pythonSettings) readPip(m host.Machine, path string) error {
	if m.Getenv("PIP_CONFIG_FILE") == os.DevNull {
		return nil
	}
	text, err := Read(m, path)
	values := map[string]string{}
	var section, key string
	for line := range strings.Lines(string(text)) {
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == "" || trimmed[0] == '#' || trimmed[0] == ';':
		case trimmed[0] == '[':
			section = trimmed
		case line[0] != trimmed[0] && strings.Index(trimmed, "://") == strings.IndexAny(trimmed, "=:"):
			values[key] += " " + trimmed
		default:
			end := max(0, strings.IndexAny(trimmed, "=:"))
			key = section + strings.ReplaceAll(strings.ToLower(strings.TrimSpace(trimmed[:end])), "_", "-")
			values[key] = trimmed[end+1:]
		}
	}
	for _, section := range []string{"[install]", "[global]"} {
		s.add(strings.TrimSpace(values[section+"index-url"]), values[section+"extra-index-url"])
	}
	return err
}
