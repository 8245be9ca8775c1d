package fleet

import (
	"fmt"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/identity"
)

// Servers returns each distinct server with the machines that have it. It
// leaves out the addresses and commands that were hidden, which nobody could
// ask about. A package with hidden qualifiers stays, for its denials to count.
func (f Fleet) Servers() []discovery.Server {
	var servers []discovery.Server
	for _, s := range f.distinct(func(s Server) string {
		return fmt.Sprintf("%q %q %q %q %q %q %t %q", s.Name, s.Use, s.Also, s.URL, s.Command, s.Transport, s.Disabled, s.Hidden)
	}) {
		if len(s.Hidden) == 0 || s.Identity.Kind() == identity.Package {
			servers = append(servers, discovery.Server{
				Subject: s.subject(), URL: s.URL, CommandLine: s.Command, Transport: s.Transport, Machines: s.machines, Disabled: s.Disabled,
			})
		}
	}
	return servers
}
