package discovery

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/dossier"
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
func Machine(ctx context.Context, m host.Machine, opts Options) (Inventory, error) {
	s, err := newScanWith(m, opts)
	if err != nil {
		return Inventory{}, err
	}
	stop := s.reportProgress(opts.Progress)
	defer stop()

	users := []host.Machine{m}
	if opts.AllUsers {
		users = append(users, otherUsers(m, s.noteUnreadable)...)
	}
	for _, user := range users {
		s.reader = s.confinedReader(user)
		if err := s.addHome(ctx); err != nil {
			return Inventory{}, err
		}
	}
	s.reader = s.confinedReader(m)
	if err := s.addCurrentFolder(ctx); err != nil {
		return Inventory{}, err
	}
	for _, extra := range opts.Scan.Paths {
		err := s.addPath(ctx, m.Abs(extra))
		if ctx.Err() != nil {
			return Inventory{}, ctx.Err()
		}
		// A drive that is not mounted today must not stop the rest of the scan.
		if err != nil {
			s.noteUnreadable(Problem{Path: m.Abs(extra), Cause: "it is in scan.paths but cannot be found"})
		}
	}
	return s.finish(), nil
}

// Paths scans only the given folders and files. A file that no client is known
// to read is recognised by its content. A path that does not exist is an error.
func Paths(ctx context.Context, m host.Machine, paths []string, opts Options) (Inventory, error) {
	s, err := newScanWith(m, opts)
	if err != nil {
		return Inventory{}, err
	}
	stop := s.reportProgress(opts.Progress)
	defer stop()

	var roots []string
	for _, path := range paths {
		roots = append(roots, m.Abs(path))
	}
	// What the user names now beats what they once excluded.
	s.excluded = s.excluded.sparing(roots)
	// The known locations go first, so that a user-level config is not taken for a project's.
	s.add(slices.DeleteFunc(knownSources(m, nil), func(src source) bool { return !withinAny(roots, src.path) }))
	for _, root := range roots {
		if err := s.addPath(ctx, root); err != nil {
			return Inventory{}, err
		}
	}
	return s.finish(), nil
}

func withinAny(roots []string, path string) bool {
	return slices.ContainsFunc(roots, func(root string) bool {
		_, inside := host.Within(root, path)
		return inside
	})
}

// Project returns the configs in one project's folder, at any depth.
func Project(ctx context.Context, m host.Machine, dir string) (Inventory, error) {
	s := newScan(diskReader(m))
	if err := s.walk(ctx, m.Abs(dir), walkOptions{onlyProjectConfigs: true}); err != nil {
		return Inventory{}, err
	}
	return s.finish(), nil
}

// User returns the user-level and system configs, and those at the top of the
// projects that clients have opened. It walks nothing.
func User(m host.Machine) Inventory {
	s := newScan(diskReader(m))
	s.addUserLevel()
	return s.finish()
}

// newScanWith returns a scan of the disk that keeps to the options' exclusions and confinement.
func newScanWith(m host.Machine, opts Options) (*scan, error) {
	excluded, err := newExclusions(m, opts.Scan.Exclude)
	if err != nil {
		return nil, err
	}
	s := newScan(nil)
	s.excluded = excluded
	s.escapes = opts.Escapes
	s.reader = s.confinedReader(m)
	return s, nil
}

// addUserLevel reads one user's own configs, and those at the top of the projects that they have opened.
func (s *scan) addUserLevel() {
	userFiles := s.add(knownSources(s.m, s.noteUnreadable))
	var sources []source
	for _, dir := range s.openedProjects(userFiles) {
		sources = append(sources, sourcesAtTop(dir, s.noteUnreadable)...)
	}
	s.add(sources)
}

// addHome reads one user's own configs, and walks their home folder.
func (s *scan) addHome(ctx context.Context) error {
	s.addUserLevel()
	var avoid []string
	for _, name := range unwalkedHomeFolders(s.m) {
		avoid = append(avoid, filepath.Join(s.m.Home, name))
	}
	if s.m.OS == "darwin" {
		const what = "projects in Desktop, Documents and Downloads that no client has opened; name a folder to scan it"
		s.inv.Unseen = []Unseen{{Client: "macOS", What: what}}
	}
	if err := s.walk(ctx, s.m.Home, walkOptions{avoid: avoid}); err != nil && !isMissing(err) {
		return err
	}
	s.addStrays(s.straysBesideConfigs())
	s.homes = append(s.homes, s.m.Home)
	s.inv.Searched = append(s.inv.Searched, s.m.Home)
	return nil
}

// addCurrentFolder reads the configs at the top of each folder above the current one, and walks the current one.
func (s *scan) addCurrentFolder(ctx context.Context) error {
	cwd := s.m.Cwd
	for _, dir := range ancestors(s.m, cwd) {
		s.add(sourcesAtTop(dir, nil))
	}
	// Schedulers start jobs at the top of the disk, which is nobody's project.
	if cwd == filepath.Dir(cwd) || s.walkedWithHome(cwd) {
		return nil
	}
	s.inv.Searched = append(s.inv.Searched, cwd)
	if err := s.walk(ctx, cwd, walkOptions{avoid: s.homes}); err != nil && !isMissing(err) {
		return err
	}
	return nil
}

// walkedWithHome reports whether the walk of the home folder has been through a folder.
func (s *scan) walkedWithHome(dir string) bool {
	rel, inside := host.Within(s.disk.at(s.m.Home).real, s.disk.at(dir).real)
	names := strings.Split(filepath.ToSlash(rel), "/")
	return inside && !slices.Contains(unwalkedHomeFolders(s.m), names[0]) && !slices.ContainsFunc(names, isDependencyFolder)
}

// addPath reads a folder or file that the user named.
func (s *scan) addPath(ctx context.Context, path string) error {
	s.inv.Searched = append(s.inv.Searched, path)
	info, err := os.Stat(path)
	switch {
	case err != nil && !textfile.Exists(path): // a broken link exists, and is listed as unreadable
		return fmt.Errorf("cannot scan %s: %w", path, errors.Unwrap(err))
	case err == nil && info.IsDir():
		return s.walk(ctx, path, walkOptions{})
	case strings.HasSuffix(path, dossier.Suffix):
		s.addDossier(path)
	case !s.seenPaths[path]:
		src, ok := recognise(path, true)
		if !ok || s.open(src) == nil {
			src = s.guess(path)
		}
		s.add([]source{src})
	}
	return nil
}
