package riskmap

import (
	"context"
	"os"
	"path/filepath"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// Request says what to scan, and how to rate it.
type Request struct {
	// Options go to Build. An empty Root becomes that of Paths.
	Options
	// Paths are the folders and files to scan. None means the whole machine.
	Paths []string
	// AllUsers, Progress and Escapes are as in discovery.Options.
	AllUsers bool
	Progress func(discovery.Progress)
	Escapes  func(path string) bool
}

// Scan finds the configured servers and rates them. It returns the inventory with its map.
func Scan(ctx context.Context, req Request) (Map, discovery.Inventory, error) {
	inv, err := req.discover(ctx)
	if err != nil {
		return Map{}, inv, err
	}
	if req.Root == "" {
		req.Root = Root(req.Session.Machine, req.Paths)
	}
	m, err := Build(inv, req.Options)
	if err != nil {
		return Map{}, inv, err
	}
	if req.Escapes != nil {
		m.dropSensitiveFiles(req.Escapes)
	}
	return m, inv, nil
}

func (req Request) discover(ctx context.Context) (discovery.Inventory, error) {
	opts := discovery.Options{Scan: req.Settings.Scan, AllUsers: req.AllUsers, Progress: req.Progress, Escapes: req.Escapes}
	if len(req.Paths) == 0 {
		return discovery.Machine(ctx, req.Session.Machine, opts)
	}
	return discovery.Paths(ctx, req.Session.Machine, req.Paths, opts)
}

// Root is the folder that SARIF and fingerprints take paths from: the
// repository that is scanned, else the current folder, else the first path.
func Root(m host.Machine, paths []string) string {
	start := m.Cwd
	if len(paths) > 0 {
		start = m.Abs(paths[0])
		if info, err := os.Stat(start); err == nil && !info.IsDir() {
			start = filepath.Dir(start)
		}
	}
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if textfile.Exists(filepath.Join(dir, ".git")) {
			return dir
		}
	}
	if _, below := host.Within(m.Cwd, start); below {
		return m.Cwd
	}
	return start
}
