// Package checkpoint gathers from the machine what the gate's engine takes as
// plain values. The hook and the proxy share it, so that they cannot disagree.
package checkpoint

import (
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/doorman/doorman/cmd/internal/enforce/decisionlog"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/gate"
)

// Checkpoint is where calls are judged.
type Checkpoint struct {
	// Machine.Cwd is the session's folder, which decides the project.
	Machine host.Machine
	// ConfigFile is the absolute path given by --config, or "".
	ConfigFile string
	// Binary is the path of the running doorman.
	Binary string
	Now    func() time.Time
}

// Trusted reports whether the project's own allows and definitions count.
func (c Checkpoint) Trusted() bool {
	return config.Vouches(c.Machine, c.Machine.Project(), c.ConfigFile)
}

// Policy reads the settings and what the registries say about some servers. It
// is good for those servers only. The error is that of an unreadable doorman.toml.
func (c Checkpoint) Policy(servers ...gate.Server) (gate.Policy, error) {
	project := c.Machine.Project()
	policy := gate.Policy{Places: c.places(project), Now: c.Now()}
	settings, err := config.Find(c.Machine, project, c.ConfigFile).Load()
	policy.Monitor = err == nil && settings.Gate.Monitors()
	for _, rule := range settings.Gate.Rules {
		verdict := gate.Auth
		if rule.Blocks() {
			verdict = gate.Block
		}
		policy.Rules = append(policy.Rules, gate.Rule{Server: rule.Server, Tool: rule.Tool, Argument: rule.Argument, Verdict: verdict, Reason: rule.Reason})
	}
	var subjects []identity.Subject
	for _, server := range servers {
		subjects = append(subjects, server.Subjects()...)
	}
	if len(subjects) > 0 {
		policy.Force, policy.ForceError = registry.InForceFor(c.Machine, project, config.Vouches(c.Machine, project, c.ConfigFile), subjects)
	}
	return policy, err
}

// IgnoredSettings announces an untrusted project's doorman.toml, or returns "".
func (c Checkpoint) IgnoredSettings() string {
	ignored := config.Find(c.Machine, c.Machine.Project(), c.ConfigFile).Ignored
	if ignored == "" {
		return ""
	}
	return "doorman: ignoring " + escape.Line(c.Machine.Tilde(ignored)) + " until a person runs `doorman trust` there"
}

// InvalidSettings is the decision on any call to a server while Policy fails.
func InvalidSettings(err error) gate.Decision {
	return gate.Refuse(gate.Because(gate.SettingsInvalid, "the settings cannot be read: %v", err).WithFix("A person can repair that file."))
}

// Record adds a decision to the log. A failure to do so changes nothing.
func (c Checkpoint) Record(client string, a gate.Action, d gate.Decision) {
	_ = decisionlog.Of(c.Machine).Append(decisionlog.NewRecord(c.Now(), client, c.Machine.Tilde(c.Machine.Cwd), a, d))
}

// IsOwnServer reports whether a command line runs this very binary as `doorman mcp`, and nothing else with it.
func (c Checkpoint) IsOwnServer(argv []string, id identity.Identity) bool {
	if len(argv) != 2 || argv[1] != "mcp" || id != id.Base() || !filepath.IsAbs(argv[0]) && filepath.Base(argv[0]) != argv[0] {
		return false
	}
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return false
	}
	named, err := os.Stat(path)
	if err != nil {
		return false
	}
	running, err := os.Stat(c.Binary)
	return err == nil && os.SameFile(named, running)
}

func (c Checkpoint) places(project string) gate.Places {
	disk := &follower{}
	places := gate.Places{Machine: c.Machine, Binary: c.Binary, Follow: disk.follow, Exists: disk.exists}
	if dir := c.Machine.Getenv(registry.DirVariable); dir != "" {
		places.Registries = append(places.Registries, c.Machine.Abs(dir))
	}
	if own := registry.OfProject(c.Machine, project); own.Exists() {
		places.Registries = append(places.Registries, own.Dir)
	}
	return places
}
