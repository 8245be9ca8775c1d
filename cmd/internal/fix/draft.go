package fix

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/configedit"
)

// A draft is one config with all the changes that it can take.
type draft struct {
	File
	left []Left
	// config is nil if the file's content is not to be edited.
	config *configedit.Config
	next   configedit.Next
	// mode is 0 unless that is to change.
	mode fs.FileMode
}

// A repair is one thing to mend in an entry.
type repair struct {
	// what is as in Left.
	what string
	line int
	// prepare returns the edit, or an obstacle: why there can be none.
	prepare func(*configedit.Config, discovery.Entry) (edit configedit.Edit, change Change, obstacle string)
	// repeats is set when one edit may not be enough, as for a URL with two secrets.
	repeats bool
}

const notSound = "an edit would also change its identity, its standing or other settings, as through a YAML anchor"

func (r *run) repairs(s discovery.Server) []repair { return slices.Concat(r.pins(s), r.moves(s)) }

func (r *run) draft(c discovery.Config) (*draft, error) {
	d := &draft{File: File{Path: c.Path, Tracked: c.Tracked}}
	obstacle := r.whyNotEdited(c)
	hasRepairs := false
	for _, s := range r.serversOf(c) {
		for _, each := range r.repairs(s) {
			hasRepairs = true
			if obstacle != "" {
				d.leave(s, each, obstacle)
			}
		}
	}
	if hasRepairs && obstacle == "" {
		if err := r.edit(d, c); err != nil {
			return nil, err
		}
	}
	r.tighten(d, c)
	return d, nil
}

// serversOf relies on the inventory's order.
func (r *run) serversOf(c discovery.Config) []discovery.Server {
	byPath := func(s discovery.Server, path string) int { return cmp.Compare(s.Config, path) }
	first, _ := slices.BinarySearchFunc(r.Inventory.Servers, c.Path, byPath)
	end, _ := slices.BinarySearchFunc(r.Inventory.Servers, c.Path+"\x00", byPath)
	return r.Inventory.Servers[first:end]
}

func (d *draft) leave(s discovery.Server, each repair, reason string) {
	d.left = append(d.left, Left{Path: d.Path, Line: cmp.Or(each.line, s.Line), Server: s.Name, What: each.what, Reason: reason})
}

// A repairKey is a repair in the entry at some position.
type repairKey struct {
	entry int
	what  string
}

// A try is a repair whose edit is about to be checked.
type try struct {
	repair
	server discovery.Server
	edit   configedit.Edit
	change Change
}

func (r *run) edit(d *draft, c discovery.Config) error {
	var err error
	d.config, err = configedit.Open(c.File(r.Machine))
	if err != nil {
		return err
	}
	settled := map[repairKey]bool{}
	for tries := r.nextRound(d, settled); len(tries) > 0; tries = r.nextRound(d, settled) {
		edits := make([]configedit.Edit, len(tries))
		for i, t := range tries {
			edits[i] = t.edit
		}
		edited := d.config.Apply(edits)
		for _, t := range tries {
			kept := edited[t.edit.Entry]
			settled[repairKey{t.edit.Entry, t.what}] = !kept || !t.repeats
			if kept {
				d.Changes = append(d.Changes, t.change)
			} else {
				d.leave(t.server, t.repair, notSound)
			}
		}
	}
	slices.SortStableFunc(d.Changes, func(a, b Change) int { return cmp.Compare(a.Line, b.Line) })
	if d.config.Edited() {
		d.next, err = d.config.Next()
	}
	return err
}

// nextRound prepares, for each entry, the first repair that is not settled and has no obstacle.
func (r *run) nextRound(d *draft, settled map[repairKey]bool) []try {
	var tries []try
	for i, e := range d.config.Entries {
		for _, each := range r.repairs(e.Server) {
			key := repairKey{i, each.what}
			if settled[key] {
				continue
			}
			edit, change, obstacle := each.prepare(d.config, e)
			if obstacle != "" {
				settled[key] = true
				d.leave(e.Server, each, obstacle)
				continue
			}
			edit.Entry = i
			change.Server = e.Name
			tries = append(tries, try{repair: each, server: e.Server, edit: edit, change: change})
			break
		}
	}
	return tries
}

// tighten keeps other users out of a config that holds a secret, or has held one until now.
func (r *run) tighten(d *draft, c discovery.Config) {
	// Windows has access lists, and every user must be able to read a system-wide config.
	if r.Machine.OS == "windows" || c.Scope == clients.System || !r.holdsSecret[c.Path] {
		return
	}
	const others = 0o077
	info, err := os.Stat(c.Path)
	if err != nil || info.Mode()&others == 0 {
		return
	}
	d.mode = info.Mode().Perm() &^ others
	was, is := fmt.Sprintf("%04o", info.Mode().Perm()), fmt.Sprintf("%04o", d.mode)
	d.Changes = append(d.Changes, Change{Kind: Mode, Was: was, Is: is, Note: "a secret was found in it"})
}
