package discovery

import (
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// IsConfig reports whether FromFiles wants the file at a slash-separated path
// in a repository: a config, or a file that changes what one means, such as .npmrc.
func IsConfig(rel string) bool {
	if slices.ContainsFunc(strings.Split(path.Dir(rel), "/"), isDependencyFolder) {
		return false
	}
	if _, span := clients.Match(rel, false); span > 0 || clients.Stray(rel) != nil {
		return true
	}
	name := strings.ToLower(path.Base(rel))
	// A plugin's manifest may name any file; these are the names that people use.
	mayHoldPluginServers := path.Ext(name) == ".json" && (strings.Contains(name, "mcp") || strings.Contains(name, "server"))
	return mayHoldPluginServers || name == ".npmrc" || name == "uv.toml"
}

// FromFiles is Project for files that are not on disk, such as those of a git
// tree. Keys are slash-separated paths in the project; values are bytes as saved.
func FromFiles(m host.Machine, project string, files map[string][]byte) Inventory {
	find := func(path string) (saved []byte, ok bool) {
		rel, inside := host.Within(project, path)
		saved, ok = files[filepath.ToSlash(rel)]
		return saved, ok && inside
	}
	read := func(path string) ([]byte, error) {
		saved, ok := find(path)
		if !ok {
			return nil, fs.ErrNotExist
		}
		if len(saved) > textfile.MaxSize {
			return nil, textfile.ErrTooLarge
		}
		return textfile.Decode(saved)
	}
	s := newScan(&reader{m: m, read: read})
	s.disk = nil
	s.exists = func(path string) bool {
		_, ok := find(path)
		return ok
	}

	var sources, strays []source
	for _, rel := range slices.Sorted(maps.Keys(files)) {
		if !IsConfig(rel) {
			continue
		}
		path := filepath.Join(project, filepath.FromSlash(rel))
		if src, ok := recognise(path, false); ok {
			sources = append(sources, src)
		}
		if src, ok := recogniseStray(path); ok {
			strays = append(strays, src)
		}
	}
	s.add(sources)
	s.addStrays(strays)
	inv := s.finish()
	for i := range inv.Configs {
		inv.Configs[i].Tracked = true
	}
	return inv
}

// FromBytes reads one config that no client owns, recognising it by its content.
// It opens no file; the path is only where the config is said to be.
func FromBytes(m host.Machine, path string, saved []byte) Inventory {
	read := func(wanted string) ([]byte, error) {
		if wanted != path {
			return nil, fs.ErrNotExist
		}
		return textfile.Decode(saved)
	}
	s := newScan(&reader{m: m, read: read})
	s.disk = nil
	s.exists = func(string) bool { return false }
	s.add([]source{s.guess(path)})
	return s.finish()
}
