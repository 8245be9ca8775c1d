package report

import (
	"fmt"
	"path/filepath"

	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/internal/host"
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
		all := o.fleet.Affected(append(f.More, f.Fingerprint)...)
		if f.Mixed {
			return fmt.Sprintf("%s; %d in all have one like it", o.onMachines(o.fleet.Affected(f.Fingerprint)), len(all))
		}
		return o.onMachines(all)
	}
	if len(f.More) == 0 {
		return o.place(f.Path, f.Line)
	}
	if f.Mixed {
		return fmt.Sprintf("%s and %d like it", o.place(f.Path, f.Line), len(f.More))
	}
	return fmt.Sprintf("%s and %d more", o.place(f.Path, f.Line), len(f.More))
}
