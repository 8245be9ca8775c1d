package enforce

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/cmd/internal/enforce/decisionlog"
	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/diffs/team"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/gate"
)

// Policy reads the settings of a session. The error is that of an unreadable doorman.toml.
func Policy(s standing.Session) (gate.Policy, error) {
	policy := gate.Policy{Places: places(s)}
	settings, err := s.SettingsFiles().LoadGate()
	policy.Monitor = err == nil && settings.Monitors()
	for _, rule := range settings.Rules {
		verdict := gate.Auth
		if rule.Blocks() {
			verdict = gate.Block
		}
		policy.Rules = append(policy.Rules, gate.Rule{
			Server: rule.Server, Tool: rule.Tool, Argument: rule.Argument, Verdict: verdict, Reason: rule.Reason, Team: rule.Team,
		})
	}
	return policy, err
}

// IgnoredSettings announces an untrusted project's doorman.toml, or returns "".
func IgnoredSettings(s standing.Session) string {
	ignored := s.SettingsFiles().Ignored
	if ignored == "" {
		return ""
	}
	return "doorman: ignoring " + escape.Line(s.Machine.Tilde(ignored)) + " until a person runs `doorman trust` there"
}

// refusalNote tells of what is not in force and might have let a call pass, or returns "".
func refusalNote(s standing.Session) string {
	note := IgnoredSettings(s)
	if stuck := team.Warning(s.Machine); stuck != "" {
		note = strings.TrimSpace(note + "\ndoorman: " + escape.Line(stuck))
	}
	return note
}

// InvalidSettings is the decision on any call to a server while Policy fails.
func InvalidSettings(err error) gate.Decision {
	return gate.Refuse(gate.Because(gate.SettingsInvalid, "the settings cannot be read: %v", err).WithFix("A person can repair that file."))
}

// Record adds a decision to the log, and says how a person can consent to it, if they can. A failure changes no verdict.
func Record(s standing.Session, client string, a gate.Action, d gate.Decision) (wayOn string) {
	r := decisionlog.NewRecord(s.Now(), client, s.Machine.Tilde(s.Machine.Cwd), a, d)
	if err := decisionlog.Of(s.Machine).Append(r); err != nil || r.Digest == "" {
		return ""
	}
	return howToConsent(r.ID)
}

func places(s standing.Session) gate.Places {
	disk := &follower{}
	places := gate.Places{Machine: s.Machine, Binary: s.Binary, Hooks: hook.Guarded(), Follow: disk.follow, Exists: disk.exists}
	places.Read = readBytes
	places.DefinesServers = isClientConfig
	if dir := s.Machine.Getenv(registry.DirVariable); dir != "" {
		places.Registries = append(places.Registries, s.Machine.Abs(dir))
	}
	places.Registries = append(places.Registries, s.ProjectRegistries()...)
	return places
}

func readBytes(path string) ([]byte, error) {
	data, _, err := textfile.ReadBytes(filepath.FromSlash(path))
	return data, err
}

func isClientConfig(path string) bool {
	// The first match indexes every client's places, which most shell commands and edits need not wait for.
	if !slices.Contains([]string{".json", ".jsonc", ".toml", ".yaml", ".yml", ".code-workspace"}, filepath.Ext(path)) {
		return false
	}
	_, span := clients.Match(filepath.ToSlash(path), true)
	return span > 0
}
