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
	homes    []string
	paths    map[string]bool
	claims   map[claim]bool
	switches switches
	// folders and met count what the walk has passed.
	folders, met atomic.Int64

	mu  sync.Mutex
	inv Inventory
}

// A claim is one client's use of one real file.
type claim struct{ file, client, project string }

func newScan(r *reader) *scan {
	return &scan{reader: r, disk: newDisk(), exists: textfile.Exists, paths: map[string]bool{}, claims: map[claim]bool{}, switches: switches{}}
}

func (s *scan) refuse(p Problem) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.excluded.hide(p.Path) {
		s.inv.Unreadable = append(s.inv.Unreadable, p)
	}
}

func (s *scan) addDossier(path string) {
	if s.barred(path) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.excluded.hide(path) {
		s.inv.Dossiers = append(s.inv.Dossiers, path)
	}
}

// claim reports whether a source is new. The target of a user-level config's
// link, in a dotfiles repository, is not a second config.
func (s *scan) claim(src source) bool {
	if s.paths[src.path] || s.excluded.hide(src.path) || s.barred(src.path) {
		return false
	}
	s.paths[src.path] = true
	if s.disk == nil {
		return true
	}
	c := claim{file: s.disk.at(src.path).real, client: src.Client}
	if s.claims[c] {
		return false
	}
	if src.project != "" {
		c.project = s.disk.at(src.project).real
	}
	seen := s.claims[c]
	s.claims[c] = true
	return !seen
}

// add reads the sources that are new, and the files that they name. It returns the user-level ones.
func (s *scan) add(sources []source) (userLevel []*file) {
	sources = slices.DeleteFunc(sources, func(src source) bool { return !s.claim(src) })
	var named []source
	// Batches bound the number of trees in memory.
	for batch := range slices.Chunk(sources, 256) {
		files, servers := make([]*file, len(batch)), make([][]Server, len(batch))
		var group errgroup.Group
		group.SetLimit(runtime.GOMAXPROCS(0))
		for i, src := range batch {
			group.Go(func() error {
				if files[i] = s.open(src); files[i] != nil {
					servers[i] = files[i].servers()
				}
				return nil
			})
		}
		_ = group.Wait()
		for i, f := range files {
			if f == nil {
				continue
			}
			s.inv.Configs, s.inv.Servers = append(s.inv.Configs, f.config), append(s.inv.Servers, servers[i]...)
			s.switches.add(f)
			if named = append(named, f.named()...); f.Scope == clients.User {
				userLevel = append(userLevel, f)
			}
		}
	}
	if named != nil {
		s.add(slices.DeleteFunc(named, func(src source) bool { return !s.exists(src.path) }))
	}
	return userLevel
}

// finish applies what one file says of another, and puts everything in order.
func (s *scan) finish() Inventory {
	inv := s.inv
	present := map[string]bool{}
	for i, server := range inv.Servers {
		inv.Servers[i].Disabled = server.Disabled || s.switches.off(server)
		present[server.Client] = true
		if slices.Contains(server.CommandLine, "gateway") && slices.Contains(server.CommandLine, "mcp") {
			present["docker"] = true
		}
	}
	for _, c := range inv.Configs {
		present[c.Client] = present[c.Client] || c.Scope == clients.User
	}
	if s.disk != nil {
		s.disk.describe(inv.Configs, s.m.OS, append(s.homes, s.m.Home))
	}
	for _, c := range clients.All() {
		if present[c.ID] && c.Unseen != "" {
			inv.Unseen = append(inv.Unseen, Unseen{Client: c.ID, What: c.Unseen})
		}
	}
	slices.SortFunc(inv.Configs, func(a, b Config) int { return cmp.Compare(a.Path, b.Path) })
	slices.SortStableFunc(inv.Servers, func(a, b Server) int { return cmp.Or(cmp.Compare(a.Config, b.Config), a.Line-b.Line) })
	slices.Sort(inv.Dossiers)
	inv.Dossiers = slices.Compact(inv.Dossiers)
	slices.SortFunc(inv.Unreadable, func(a, b Problem) int { return cmp.Compare(a.Path, b.Path) })
	inv.Unreadable = outermost(inv.Unreadable)
	return inv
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
