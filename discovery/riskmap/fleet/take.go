package fleet

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
)

// IDVariable names a value, such as a serial number, to derive the machine's id from.
const IDVariable = "DOORMAN_MACHINE_ID"

// Take returns a machine's inventory. It is rated with no registry and no
// waiver, so that it changes only when the machine's configs do.
func Take(session standing.Session, hostname string, found discovery.Inventory) (Inventory, error) {
	m := session.Machine
	rated, err := riskmap.Build(found, riskmap.Options{Session: session, Only: &registry.Set{}})
	if err != nil {
		return Inventory{}, err
	}
	inv := Inventory{Header: Header{
		Kind: kind, Schema: schema, Machine: machineID(m, hostname), Date: session.Now().UTC().Format(time.DateOnly),
		Configs: len(found.Configs), Unread: len(found.Problems()), Findings: recorded(rated.Others),
	}}
	v := newVeil(m, hostname, found)
	distinct := map[string]Server{}
	for i, row := range rated.Servers {
		s := v.server(row, found.Servers[i].Subject)
		distinct[s.key()] = s
	}
	for _, key := range slices.Sorted(maps.Keys(distinct)) {
		inv.Servers = append(inv.Servers, distinct[key])
	}
	return inv, nil
}

func (s Server) key() string {
	text, _ := json.Marshal(s, jsontext.AllowInvalidUTF8(true))
	return string(text)
}

// machineID is the same at every scan of one home folder on one machine, and is stored nowhere.
func machineID(m host.Machine, hostname string) string {
	seed := m.Getenv(IDVariable)
	if seed == "" {
		seed = installation(m, hostname) + "\x00" + m.Home
	}
	return risk.Fingerprint(kind, seed)
}

func newVeil(m host.Machine, hostname string, found discovery.Inventory) veil {
	short, _, _ := strings.Cut(hostname, ".")
	people := []string{hostname, short, filepath.Base(m.Home)}
	for _, name := range []string{"USER", "LOGNAME", "USERNAME", "SUDO_USER", "COMPUTERNAME"} {
		people = append(people, m.Getenv(name))
	}
	var projects []string
	for _, c := range found.Configs {
		folders := strings.Split(c.Path, string(os.PathSeparator))
		if i := slices.IndexFunc(folders, func(name string) bool { return name == "home" || name == "Users" }); i >= 0 && i < len(folders)-2 {
			if _, mine := host.Within(m.Home, c.Path); !mine {
				people = append(people, folders[i+1])
			}
		}
	}
	for _, s := range found.Servers {
		projects = append(projects, filepath.Base(s.Project))
	}
	return veil{newNames(people), newNames(projects)}
}

// server copies out of a row only what is known to be nobody's own.
func (v veil) server(row riskmap.Server, subject identity.Subject) Server {
	use := func(u identity.Use) identity.Use {
		return identity.Use{Identity: v.identity(u.Identity), Version: v.text(u.Version)}
	}
	s := Server{
		Name: v.text(row.Name), Client: row.Client, Scope: row.Scope, Transport: row.Transport, Disabled: row.Disabled,
		Use: use(subject.Use), Reach: Reach{Known: row.Reach.Known, Capabilities: row.Reach.Capabilities}, Findings: recorded(row.Findings),
	}
	if subject.Identity.Kind() == identity.Command { // a project's own server is often named after it
		s.Name = v.projects.hide(s.Name)
	}
	if s.Identity != subject.Identity {
		s.Hidden = riskmap.Digests(subject.Identity)
	} else if !v.private(row.URL) {
		s.URL = row.URL
	}
	if starts(row.Command, s.Use) && !slices.ContainsFunc(row.Command, v.private) {
		s.Command = row.Command
	}
	for _, also := range subject.Also {
		s.Also = append(s.Also, use(also))
	}
	var main identity.Identity
	if row.Package != nil {
		main, _ = identity.Parse(*row.Package)
	}
	for _, d := range row.Downloads {
		s.Downloads = append(s.Downloads, Download{v.identity(d.Package), d.Role, v.text(d.Requested), d.Pinned, d.Package == main})
	}
	for _, name := range row.Reach.Credentials {
		s.Reach.Credentials = append(s.Reach.Credentials, v.text(name))
	}
	return s
}

func recorded(findings []risk.Finding) []Finding {
	var all []Finding
	for _, f := range findings {
		all = append(all, Finding{f.Rule, f.Severity})
	}
	return distinctFindings(all)
}

func distinctFindings(all []Finding) []Finding {
	slices.SortFunc(all, func(a, b Finding) int {
		return cmp.Or(strings.Compare(a.Rule, b.Rule), cmp.Compare(a.Severity, b.Severity))
	})
	return slices.Compact(all)
}
