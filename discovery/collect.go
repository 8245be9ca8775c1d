package discovery

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/textfile"
)

// A scan collects configs into an Inventory, each once however it is reached.
type scan struct {
	*reader
	excluded exclusions
	// disk is nil for files that are not on it.
	disk *disk
	// exists says whether a file that a manifest names is there.
	exists func(path string) bool
	// escapes is Options.Escapes.
	escapes func(path string) bool

	// homes are the home folders that have been walked.
	homes     []string
	seenPaths map[string]bool
	seenUses  map[configUse]bool
	switches  switches

	foldersWalked, configsFound atomic.Int64

	// mu guards inv.Unreadable and inv.Dossiers, which several goroutines add to.
	mu  sync.Mutex
	inv Inventory
}

// A configUse is one client's use of one file, for one project or, with "", for all. Links in its paths are resolved.
type configUse struct{ file, client, project string }

func newScan(r *reader) *scan {
	return &scan{
		reader:    r,
		disk:      newDisk(),
		exists:    textfile.Exists,
		seenPaths: map[string]bool{},
		seenUses:  map[configUse]bool{},
		switches:  switches{},
	}
}

func (s *scan) noteUnreadable(p Problem) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.excluded.hide(p.Path) {
		s.inv.Unreadable = append(s.inv.Unreadable, p)
	}
}

func (s *scan) addDossier(path string) {
	if s.refuseEscape(path) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.excluded.hide(path) {
		s.inv.Dossiers = append(s.inv.Dossiers, path)
	}
}

// batchSize bounds the number of trees in memory.
const batchSize = 256

// add reads the sources that are new, and the files that they name. It returns the user-level ones.
func (s *scan) add(sources []source) (userLevel []*file) {
	var fresh []source
	for _, src := range sources {
		if s.markSeen(src) {
			fresh = append(fresh, src)
		}
	}
	var named []source
	for batch := range slices.Chunk(fresh, batchSize) {
		for _, read := range s.readAll(batch) {
			f := read.file
			s.inv.Configs = append(s.inv.Configs, f.config)
			s.inv.Servers = append(s.inv.Servers, read.servers...)
			if f.stray {
				continue
			}
			s.switches.add(f)
			named = append(named, f.namedSources()...)
			if f.Scope == clients.User {
				userLevel = append(userLevel, f)
			}
		}
	}
	if named != nil {
		s.add(slices.DeleteFunc(named, func(src source) bool { return !s.exists(src.path) }))
	}
	return userLevel
}

// markSeen reports whether a source is new, and one that the scan may read.
func (s *scan) markSeen(src source) (wanted bool) {
	if s.seenPaths[src.path] || s.excluded.hide(src.path) || s.refuseEscape(src.path) {
		return false
	}
	s.seenPaths[src.path] = true
	if s.disk == nil {
		return true
	}
	// The target of a user-level config's link, in a dotfiles repository, is not a second config.
	use := configUse{file: s.disk.at(src.path).real, client: src.Client}
	if s.seenUses[use] {
		return false
	}
	if src.project != "" {
		use.project = s.disk.at(src.project).real
	}
	seen := s.seenUses[use]
	s.seenUses[use] = true
	return !seen
}

type fileWithServers struct {
	file    *file
	servers []Server
}

// readAll reads sources in parallel, and returns in order those that are configs.
func (s *scan) readAll(sources []source) []fileWithServers {
	all := make([]fileWithServers, len(sources))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, src := range sources {
		group.Go(func() error {
			switch f := s.open(src); {
			case f == nil:
			case !src.stray:
				all[i] = fileWithServers{file: f, servers: f.servers()}
			case f.ignoreStrayEntries():
				all[i] = fileWithServers{file: f}
			}
			return nil
		})
	}
	_ = group.Wait()
	return slices.DeleteFunc(all, func(read fileWithServers) bool { return read.file == nil })
}

// finish applies what one file says of another, and puts everything in order.
func (s *scan) finish() Inventory {
	inv := s.inv
	for i, server := range inv.Servers {
		if s.switches.off(server) {
			inv.Servers[i].Disabled = true
		}
	}
	if s.disk != nil {
		// Windows has access lists, which a mode says nothing about.
		if s.m.OS != "windows" {
			s.disk.markReadableByOthers(inv.Configs, append(s.homes, s.m.Home))
		}
		s.disk.markTracked(inv.Configs)
	}
	inv.Unseen = append(inv.Unseen, unseenOfClientsIn(inv)...)

	slices.SortFunc(inv.Configs, func(a, b Config) int { return cmp.Compare(a.Path, b.Path) })
	slices.SortStableFunc(inv.Servers, func(a, b Server) int { return cmp.Or(cmp.Compare(a.Config, b.Config), a.Line-b.Line) })
	slices.Sort(inv.Dossiers)
	inv.Dossiers = slices.Compact(inv.Dossiers)
	slices.SortFunc(inv.Unreadable, func(a, b Problem) int { return cmp.Compare(a.Path, b.Path) })
	inv.Unreadable = outermost(inv.Unreadable)
	return inv
}

// unseenOfClientsIn returns what no config lists, for each client that has a server or a user-level config.
func unseenOfClientsIn(inv Inventory) []Unseen {
	inUse := map[string]bool{}
	for _, server := range inv.Servers {
		inUse[server.Client] = true
		if slices.Contains(server.CommandLine, "mcp") && slices.Contains(server.CommandLine, "gateway") {
			inUse["docker"] = true
		}
	}
	for _, c := range inv.Configs {
		if c.Scope == clients.User {
			inUse[c.Client] = true
		}
	}
	var unseen []Unseen
	for _, c := range clients.All() {
		if inUse[c.ID] && c.Unseen != "" {
			unseen = append(unseen, Unseen{Client: c.ID, What: c.Unseen})
		}
	}
	return unseen
}

// outermost drops from sorted problems those that are inside a folder already listed.
func outermost(problems []Problem) []Problem {
	listed := map[string]bool{}
	return slices.DeleteFunc(problems, func(p Problem) bool {
		for dir := p.Path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if listed[dir] {
				return true
			}
		}
		listed[p.Path] = true
		return false
	})
}
