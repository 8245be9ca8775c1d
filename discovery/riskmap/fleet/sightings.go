package fleet

import (
	"fmt"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/internal/identity"
)

// Sightings returns each distinct server with the machines that have it. It
// leaves out the addresses and commands that were hidden, which nobody could
// ask about. A package with hidden qualifiers stays, for its denials to count.
func (f Fleet) Sightings() []diffs.Sighting {
	var sightings []diffs.Sighting
	for _, s := range f.distinct(func(s Server) string {
		return fmt.Sprintf("%q %q %q %q %q %q %t %q", s.Name, s.Use, s.Also, s.URL, s.Command, s.Transport, s.Disabled, s.Hidden)
	}) {
		if len(s.Hidden) == 0 || s.Identity.Kind() == identity.Package {
			sightings = append(sightings, diffs.Sighting{
				Subject: s.subject(), URL: s.URL, CommandLine: s.Command, Transport: string(s.Transport), Machines: s.machines, Disabled: s.Disabled,
			})
		}
	}
	return sightings
}
