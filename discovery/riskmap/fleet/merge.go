package fleet

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/file/textfile"
)

// StaleDays is how old an inventory may be before its machine is left out of the counts.
const StaleDays = 30

// Fleet is the inventories of many machines, merged.
type Fleet struct {
	// Machines has each machine once, the stale ones included, in the order of their ids.
	Machines []Machine
	// Problems are the files that were skipped.
	Problems []discovery.Problem

	// servers holds each distinct server once.
	servers []*Server
}

// Machine is the newest inventory of one machine.
type Machine struct {
	Header
	File  string
	Stale bool

	servers []int
}

// IsInventory reports whether a file of an inventory folder, named with forward slashes, is to be read.
func IsInventory(name string) bool {
	return strings.EqualFold(path.Ext(name), ".json") && !strings.HasPrefix(name, ".") && !strings.Contains(name, "/.")
}

// Read merges the inventories in a folder and below it. A folder that is not there is an empty fleet.
func Read(dir string, now time.Time) Fleet {
	m := newMerger(now)
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		file := filepath.Join(dir, name)
		var data []byte
		switch {
		case err != nil:
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.IsDir() || !IsInventory(name):
			return nil
		default:
			data, _, err = textfile.ReadBytes(file)
		}
		if err == nil {
			m.add(file, data)
		} else if name != "." || !errors.Is(err, fs.ErrNotExist) {
			m.problems = append(m.problems, discovery.Problem{Path: file, Cause: textfile.Cause(err).Error()})
		}
		return nil
	})
	return m.fleet()
}

// FromFiles is Read for files that are not on disk, such as those of a commit.
// They are given by their names in the folder dir, which only problems mention.
func FromFiles(dir string, files map[string][]byte, now time.Time) Fleet {
	m := newMerger(now)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if IsInventory(name) {
			m.add(filepath.Join(dir, name), files[name])
		}
	}
	return m.fleet()
}

// A merger keeps each distinct server once, so memory follows what differs between machines.
type merger struct {
	now      time.Time
	machines map[string]Machine
	servers  []*Server
	byText   map[[sha256.Size]byte]int
	problems []discovery.Problem
}

func newMerger(now time.Time) *merger {
	return &merger{now: now, machines: map[string]Machine{}, byText: map[[sha256.Size]byte]int{}}
}

func (m *merger) add(file string, data []byte) {
	inv, line, err := parse(data, m.now)
	machine := Machine{Header: inv.Header, File: file}
	if err == nil {
		machine.servers, err = m.intern(inv)
	}
	if err != nil {
		m.problems = append(m.problems, discovery.Problem{Path: file, Line: line, Cause: err.Error() + "; replace it with the output of `doorman scan --format inventory`"})
		return
	}
	machine.Stale = inv.Date < m.now.UTC().AddDate(0, 0, -StaleDays).Format(time.DateOnly)
	switch known := m.machines[inv.Machine]; cmp.Compare(inv.Date, known.Date) {
	case 1:
		m.machines[inv.Machine] = machine
	case 0: // neither is the newer, so neither may hide the other's servers
		known.servers, known.Findings = append(known.servers, machine.servers...), append(known.Findings, machine.Findings...)
		known.Unread = max(known.Unread, machine.Unread)
		m.machines[inv.Machine] = known
	}
}

func (m *merger) intern(inv parsed) ([]int, error) {
	indexes := make([]int, len(inv.Servers))
	for i, text := range inv.Servers {
		sum := sha256.Sum256(text)
		at, seen := m.byText[sum]
		if !seen {
			s, err := parseServer(text)
			if err != nil {
				return nil, fmt.Errorf("server %d: %w", i+1, err)
			}
			at, m.servers = len(m.servers), append(m.servers, &s)
			m.byText[sum] = at
		}
		indexes[i] = at
	}
	return indexes, nil
}

func (m *merger) fleet() Fleet {
	f := Fleet{Problems: m.problems, servers: m.servers}
	for _, id := range slices.Sorted(maps.Keys(m.machines)) {
		f.Machines = append(f.Machines, m.machines[id])
	}
	return f
}

// A shared server is on the machines with these ids, none of them stale.
type shared struct {
	*Server
	machines []string
	// file is the inventory of the first of them.
	file string
}

// distinct groups the servers of the machines that are not stale by a key, in its order.
func (f Fleet) distinct(key func(Server) string) []*shared {
	groups := map[string]*shared{}
	groupOf := make([]*shared, len(f.servers))
	for _, machine := range f.Machines {
		if machine.Stale {
			continue
		}
		for _, i := range machine.servers {
			if groupOf[i] == nil {
				k := key(*f.servers[i])
				groupOf[i] = cmp.Or(groups[k], &shared{Server: f.servers[i], file: machine.File})
				groups[k] = groupOf[i]
			}
			if g := groupOf[i]; len(g.machines) == 0 || g.machines[len(g.machines)-1] != machine.Machine {
				g.machines = append(g.machines, machine.Machine)
			}
		}
	}
	all := make([]*shared, 0, len(groups))
	for _, k := range slices.Sorted(maps.Keys(groups)) {
		all = append(all, groups[k])
	}
	return all
}
