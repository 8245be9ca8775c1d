package discovery

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// Options widen, narrow and watch a scan.
type Options struct {
	// Scan is the user's extra paths, which only Machine reads, and exclusions.
	Scan config.Scan
	// AllUsers makes Machine scan every home folder.
	AllUsers bool
	// Progress is called a few times a second during a slow walk, one call at a time.
	Progress func(Progress)
	// Escapes, if set, reports whether a link takes a path where the scan may not go.
	// Nothing behind such a link is read, and the link is listed as unreadable.
	Escapes func(path string) bool
}

// Progress is how far a walk has come.
type Progress struct {
	Folders, Configs int
}

// Machine scans the known locations, the projects that clients list, the
// current folder and the home folder. It fails only when ctx ends or an option is invalid.
func Machine(ctx context.Context, m host.Machine, opts Options) (inv Inventory, err error) {
	s := confinedScan(m, opts.Escapes)
	if s.excluded, err = newExclusions(m, opts.Scan.Exclude); err != nil {
		return Inventory{}, err
	}
	defer s.watch(opts.Progress)()
	users := []host.Machine{m}
	if opts.AllUsers {
		users = append(users, otherUsers(m, s.refuse)...)
	}
	for _, user := range users {
		s.reader = s.confinedReader(user)
		if err := s.home(ctx); err != nil {
			return Inventory{}, err
		}
		s.homes = append(s.homes, user.Home)
	}
	s.reader = s.confinedReader(m)
	for _, dir := range ancestors(m, m.Cwd) {
		s.add(atTop(dir, nil))
	}
	// Schedulers start jobs at the top of the disk, which is nobody's project.
	if m.Cwd != filepath.Dir(m.Cwd) && !s.covered(m.Cwd) {
		if err := s.walk(ctx, m.Cwd, true, s.homes...); err != nil && !missing(err) {
			return Inventory{}, err
		}
	}
	for _, extra := range opts.Scan.Paths {
		// A drive that is not mounted today must not stop the rest of the scan.
		if err := s.given(ctx, m.Abs(extra)); ctx.Err() != nil {
			return Inventory{}, ctx.Err()
		} else if err != nil {
			s.refuse(Problem{Path: m.Abs(extra), Cause: "it is in scan.paths but cannot be found"})
		}
	}
	return s.finish(), nil
}

// userLevel reads one user's own configs, and those at the top of the projects that they have opened.
func (s *scan) userLevel() {
	var sources []source
	for _, dir := range s.opened(s.add(known(s.m, s.refuse))) {
		sources = append(sources, atTop(dir, s.refuse)...)
	}
	s.add(sources)
}

func (s *scan) home(ctx context.Context) error {
	s.userLevel()
	var avoid []string
	for _, name := range guarded(s.m) {
		avoid = append(avoid, filepath.Join(s.m.Home, name))
	}
	if s.m.OS == "darwin" {
		s.inv.Unseen = []Unseen{{Client: "macOS", What: "projects in Desktop, Documents and Downloads that no client has opened; name a folder to scan it"}}
	}
	if err := s.walk(ctx, s.m.Home, true, avoid...); err != nil && !missing(err) {
		return err
	}
	return nil
}

// covered reports whether the walk of the home folder has been through a folder.
func (s *scan) covered(dir string) bool {
	rel, inside := host.Within(s.disk.at(s.m.Home).real, s.disk.at(dir).real)
	names := strings.Split(filepath.ToSlash(rel), "/")
	return inside && !slices.Contains(guarded(s.m), names[0]) && !slices.ContainsFunc(names, dependencies)
}

// Paths scans only the given folders and files. A file that no client is known
// to read is recognised by its content. A path that does not exist is an error.
func Paths(ctx context.Context, m host.Machine, paths []string, opts Options) (inv Inventory, err error) {
	s := confinedScan(m, opts.Escapes)
	if s.excluded, err = newExclusions(m, opts.Scan.Exclude); err != nil {
		return Inventory{}, err
	}
	// What the user names now beats what they once excluded.
	s.excluded = slices.DeleteFunc(s.excluded, func(pattern string) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return exclusions{pattern}.hide(m.Abs(path)) })
	})
	defer s.watch(opts.Progress)()
	s.add(slices.DeleteFunc(known(m, nil), func(src source) bool {
		return !slices.ContainsFunc(paths, func(path string) bool {
			_, inside := host.Within(m.Abs(path), src.path)
			return inside
		})
	}))
	for _, path := range paths {
		if err := s.given(ctx, m.Abs(path)); err != nil {
			return Inventory{}, err
		}
	}
	return s.finish(), nil
}

// given reads a folder or file that the user named.
func (s *scan) given(ctx context.Context, path string) error {
	switch info, err := os.Stat(path); {
	case err != nil && !textfile.Exists(path):
		return fmt.Errorf("cannot scan %s: %w", path, errors.Unwrap(err))
	case err == nil && info.IsDir():
		return s.walk(ctx, path, true)
	case strings.HasSuffix(path, dossierSuffix):
		s.addDossier(path)
	case !s.paths[path]:
		src, ok := recognise(path, true)
		if !ok || s.open(src) == nil {
			src = s.guess(path)
		}
		s.add([]source{src})
	}
	return nil
}

// Project returns the configs in one project's folder, at any depth.
func Project(ctx context.Context, m host.Machine, dir string) (Inventory, error) {
	s := newScan(diskReader(m))
	if err := s.walk(ctx, m.Abs(dir), false); err != nil {
		return Inventory{}, err
	}
	return s.finish(), nil
}

// User returns the user-level and system configs, and those at the top of the
// projects that clients have opened. It walks nothing.
func User(m host.Machine) Inventory {
	s := newScan(diskReader(m))
	s.userLevel()
	return s.finish()
}

// IsConfig reports whether FromFiles wants the file at a slash-separated path
// in a repository: a config, or a file that changes what one means, such as .npmrc.
func IsConfig(rel string) bool {
	if slices.ContainsFunc(strings.Split(path.Dir(rel), "/"), dependencies) {
		return false
	}
	name := strings.ToLower(path.Base(rel))
	_, span := clients.Match(rel, false)
	// A plugin's manifest may name any file; these are the names that people use.
	return span > 0 || name == ".npmrc" || name == "uv.toml" || path.Ext(name) == ".json" && (strings.Contains(name, "mcp") || strings.Contains(name, "server"))
}

// FromFiles is Project for files that are not on disk, such as those of a git
// tree. Keys are slash-separated paths in the project; values are bytes as saved.
func FromFiles(m host.Machine, project string, files map[string][]byte) Inventory {
	find := func(path string) ([]byte, bool) {
		rel, inside := host.Within(project, path)
		data, ok := files[filepath.ToSlash(rel)]
		return data, ok && inside
	}
	s := newScan(&reader{m: m, read: func(path string) ([]byte, error) {
		switch data, ok := find(path); {
		case !ok:
			return nil, fs.ErrNotExist
		case len(data) > textfile.MaxSize:
			return nil, textfile.ErrTooLarge
		default:
			return textfile.Decode(data)
		}
	}})
	s.disk, s.exists = nil, func(path string) bool {
		_, ok := find(path)
		return ok
	}
	var sources []source
	for _, rel := range slices.Sorted(maps.Keys(files)) {
		if src, ok := recognise(filepath.Join(project, filepath.FromSlash(rel)), false); ok && IsConfig(rel) {
			sources = append(sources, src)
		}
	}
	s.add(sources)
	inv := s.finish()
	for i := range inv.Configs {
		inv.Configs[i].Tracked = true
	}
	return inv
}
