package doctor

import (
	"context"
	"slices"

	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/config"
)

// Report is the state of doorman for one user in one project.
type Report struct {
	Schema int `json:"schema"`
	// OK is false when something that was installed is broken.
	OK bool `json:"ok"`
	// State is the worst of the clients' states.
	State State `json:"state"`
	// Mode is enforce or monitor.
	Mode       string     `json:"mode"`
	Clients    []Client   `json:"clients"`
	Registries []Registry `json:"registries"`
	// Problems are the faults that belong to no one client.
	Problems []Note `json:"problems"`
	// NPM is what was found of clembot-doorman.
	NPM []Trace `json:"npm_tool"`
}

// Note is a fact and what to do about it.
type Note struct {
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// Examine looks at the machine.
func Examine(ctx context.Context, at standing.Session) (Report, error) {
	m := at.Machine
	r := Report{Schema: 1, NPM: Traces(ctx, m)}
	settings, err := at.SettingsFiles().Load()
	if r.Mode = settings.Gate.Mode; err != nil {
		r.Mode = config.Default().Gate.Mode
		r.Problems = append(r.Problems, Note{"the settings cannot be read, so the gate blocks every server: " + err.Error(), "Repair that file."})
	}
	inv, err := at.InUse(ctx)
	if err != nil {
		return r, err
	}
	for _, c := range hook.Clients() {
		client, err := examineClient(ctx, at, c)
		if err != nil {
			return r, err
		}
		client.Enforced = client.State == Running && r.Mode != "monitor"
		r.Clients = append(r.Clients, client)
		if client.State.rank() > r.State.rank() {
			r.State = client.State
		}
	}
	r.count(inv.Servers)
	r.examineRegistries(at)
	r.OK = len(r.Problems) == 0 && !slices.ContainsFunc(r.Clients, func(c Client) bool { return c.State.Faulty() })
	return r, nil
}

// count adds each client's servers, and a row for each client that has servers but no hooks.
func (r *Report) count(servers []discovery.Server) {
	for _, s := range servers {
		i := slices.IndexFunc(r.Clients, func(c Client) bool { return c.ID == s.Client })
		if i < 0 {
			i, r.Clients = len(r.Clients), append(r.Clients, Client{ID: s.Client, Title: clients.Title(s.Client), State: NoHook})
		}
		c := &r.Clients[i]
		if c.Servers++; len(s.CommandLine) > 1 && isNamedDoorman(s.CommandLine[0]) && s.CommandLine[1] == "proxy" {
			c.Proxied++
		}
	}
	for i, c := range r.Clients {
		r.Clients[i].Enforced = c.Enforced || c.Servers > 0 && c.Proxied == c.Servers && r.Mode != "monitor"
	}
}
