package doctor

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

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
	// Monitors is set when Mode is monitor.
	Monitors bool `json:"-"`
}

// Note is a fact and what to do about it.
type Note struct {
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// Examine looks at the machine.
func Examine(ctx context.Context, session standing.Session) (Report, error) {
	r := Report{Schema: 1, NPM: Traces(ctx, session.Machine)}
	settings, err := session.SettingsFiles().Load()
	if err != nil {
		settings = config.Default()
		r.problem("the settings cannot be read, so the gate blocks every server: "+err.Error(), "Repair that file.")
	}
	r.Mode = settings.Gate.Mode
	r.Monitors = settings.Gate.Monitors()
	inv, err := session.InUse(ctx)
	if err != nil {
		return r, err
	}
	for _, c := range hook.Clients() {
		client, err := examineClient(ctx, session, c)
		if err != nil {
			return r, err
		}
		r.Clients = append(r.Clients, client)
		r.State = worse(r.State, client.State)
	}
	r.count(inv.Servers)
	for i, c := range r.Clients {
		allProxied := c.Servers > 0 && c.Proxied == c.Servers
		r.Clients[i].Enforced = (c.State == Running || allProxied) && !r.Monitors
	}
	r.examineRegistries(session)
	r.OK = len(r.Problems) == 0 && !slices.ContainsFunc(r.Clients, func(c Client) bool { return c.State.Faulty() })
	return r, nil
}

func (r *Report) problem(message, fix string) {
	r.Problems = append(r.Problems, Note{Message: message, Fix: fix})
}

// count adds each client's servers, and a row for each client that has servers but no hooks.
func (r *Report) count(servers []discovery.Server) {
	for _, s := range servers {
		i := slices.IndexFunc(r.Clients, func(c Client) bool { return c.ID == s.Client })
		if i < 0 {
			i = len(r.Clients)
			r.Clients = append(r.Clients, Client{ID: s.Client, Title: clients.Title(s.Client), State: NoHook})
		}
		r.Clients[i].Servers++
		if isProxied(s.CommandLine) {
			r.Clients[i].Proxied++
		}
	}
}

func isProxied(argv []string) bool {
	return len(argv) > 1 && strings.TrimSuffix(filepath.Base(argv[0]), ".exe") == "doorman" && argv[1] == "proxy"
}
