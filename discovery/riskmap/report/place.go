package report

import (
	"fmt"
	"path/filepath"

	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/text/wording"
)

// place is a file and line as short as it can be written.
func (o Options) place(path string, line int) string {
	short := o.Machine.Tilde(path)
	if rel, ok := host.Within(o.Machine.Cwd, path); ok && len(rel)+len("./") < len(short) {
		short = "." + string(filepath.Separator) + rel
	}
	if line == 0 {
		return short
	}
	return fmt.Sprintf("%s:%d", short, line)
}

// searched says where a map's configs were looked for.
func (o Options) searched(m riskmap.Map) string {
	places := make([]string, len(m.Searched))
	for i, path := range m.Searched {
		places[i] = o.Machine.Tilde(path)
		if path == o.Machine.Home {
			places[i] = "the home folder"
		}
	}
	if m.Fleet != nil {
		return "Merged the inventories in " + wording.Few(places, maxNotes)
	}
	return "Looked in " + wording.Few(places, maxNotes)
}

// origin says where and when a map was made.
func (o Options) origin(m riskmap.Map) string {
	return o.searched(m) + " on " + o.Time.Format("2006-01-02 at 15:04 MST")
}

// fixOf is the fix for a finding, which names its place if it would be wrong in the others.
func (o Options) fixOf(f repeated) string {
	if f.sharesFix() {
		return f.Fix
	}
	return fmt.Sprintf("In %s only: %s", o.where(repeated{Finding: f.Finding}), f.Fix)
}

// places returns where a server is configured.
func (o Options) places(g riskmap.Group) []note {
	if o.fleet != nil {
		return []note{o.fleetPlace(g)}
	}
	var places []note
	for _, s := range g.Servers {
		places = append(places, note{Place: o.place(s.Config, s.Line), Text: circumstances(s)})
	}
	return places
}

// where is a finding's place, and how many more it stands for.
func (o Options) where(f repeated) string {
	if o.fleet != nil {
		fingerprints := []string{f.Fingerprint}
		for _, other := range f.More {
			fingerprints = append(fingerprints, other.Fingerprint)
		}
		all := o.fleet.Affected(fingerprints...)
		if f.mixed() {
			return fmt.Sprintf("%s; %d in all have one like it", o.onMachines(o.fleet.Affected(f.Fingerprint)), len(all))
		}
		return o.onMachines(all)
	}
	if len(f.More) == 0 {
		return o.place(f.Path, f.Line)
	}
	if f.mixed() {
		return fmt.Sprintf("%s and %d like it", o.place(f.Path, f.Line), len(f.More))
	}
	return fmt.Sprintf("%s and %d more", o.place(f.Path, f.Line), len(f.More))
}
