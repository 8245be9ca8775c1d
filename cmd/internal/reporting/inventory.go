package reporting

import (
	"context"
	"os"
	"slices"

	"github.com/doorman/doorman/cmd/internal/enforce/decisionlog"
	"github.com/doorman/doorman/cmd/internal/enforce/doctor"
	"github.com/doorman/doorman/diffs/team"
	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/riskmap/fleet"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/registry/gate"
)

// Scan is what was found on a machine, and how much more its inventory may say.
type Scan struct {
	Session standing.Session
	Found   discovery.Inventory
	// FilesOnly starts nothing, so that no hook is proved.
	FilesOnly bool
	// Partial is for a scan of some paths, whose inventory names no server from elsewhere.
	Partial bool
}

// Inventory returns the machine's inventory with its enforcement. It writes nothing.
func (scan Scan) Inventory(ctx context.Context, state State) (fleet.Inventory, error) {
	m := scan.Session.Machine
	hostname, _ := os.Hostname()
	inv, err := fleet.Take(scan.Session, hostname, scan.Found)
	if err != nil {
		return inv, err
	}
	inv.Machine = state.machineID(m)
	inv.Enforcement, err = enforcement(ctx, atHome(scan.Session), doctor.Options{DryRun: true, FilesOnly: scan.FilesOnly})
	if err != nil {
		return inv, err
	}
	calls, err := loggedCalls(m)
	if err != nil {
		inv.Unread++
	}
	if scan.Partial {
		state.Usage = nil
		calls = slices.DeleteFunc(calls, func(call fleet.Call) bool {
			isCalled := func(s discovery.Server) bool { return s.Name == call.Name && s.Identity == call.Identity }
			return !slices.ContainsFunc(scan.Found.Servers, isCalled)
		})
	}
	inv.Enforcement.Servers = fleet.TakeUsage(scan.Session, hostname, scan.Found, calls, state.Usage)
	return inv, nil
}

func (s *State) machineID(m host.Machine) string {
	if s.Machine != "" {
		return s.Machine
	}
	hostname, _ := os.Hostname()
	return fleet.MachineID(m, hostname)
}

// atHome is the session in no project, so that a report is the same wherever it is made.
func atHome(session standing.Session) standing.Session {
	session.ConfigFile = ""
	return session.In(session.Machine.Home)
}

func enforcement(ctx context.Context, session standing.Session, opts doctor.Options) (*fleet.Enforcement, error) {
	examined, err := doctor.Examine(ctx, session, opts)
	if err != nil {
		return nil, err
	}
	last, _ := team.Last(session.Machine)
	e := &fleet.Enforcement{Mode: examined.Mode, Commit: last.Commit, Stuck: last.Stuck != nil}
	for _, c := range examined.Clients {
		if c.Servers > 0 || len(c.Hooks) > 0 {
			e.Clients = append(e.Clients, fleet.Client{ID: c.ID, State: string(c.State), Enforced: c.Enforced, Servers: c.Servers})
		}
	}
	return e, nil
}

// loggedCalls returns the gate's decisions about servers.
func loggedCalls(m host.Machine) ([]fleet.Call, error) {
	history, err := decisionlog.Of(m).Read()
	var calls []fleet.Call
	for _, r := range history.Records {
		if r.ServerLabel() == "" {
			continue
		}
		calls = append(calls, fleet.Call{
			Name: r.Server, Use: r.Use(), Folder: r.Folder, Time: r.Time,
			Blocked: r.Verdict == gate.Block, WouldBlock: r.Would == gate.Block,
		})
	}
	return calls, err
}
