package install

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/jsonedit"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/file/tree"
	"github.com/doorman/doorman/internal/host"
)

// Approval is what a person has told the client about one hook. Only they do that: doorman never writes it.
type Approval struct {
	// Missing is set when the client skips the hook until it is approved as it now stands.
	Missing bool
	// Disabled is the setting by which the hook was switched off, or nil.
	Disabled *hook.Setting
}

// NeedsApproval reports whether a client runs only the hooks that a person has approved, each by its place and definition.
func NeedsApproval(c *hook.Client) bool { return c.ID == clients.Codex }

// codexEvent is how approvals spell PreToolUse, the only event that the gate is wired to.
const codexEvent = "pre_tool_use"

// codexDefaultTimeout is in seconds.
const codexDefaultTimeout = 600

// codexApprovals is what Codex has on record for one file of hooks.
type codexApprovals struct {
	// config is the user's config.toml. Codex takes no approval from a project's.
	config string
	states *tree.Node
	// file is the path as Codex spells it in the keys of states.
	file string
}

func readApprovals(m host.Machine, path string) codexApprovals {
	config := hook.Locate(m, clients.CodexHome+"/config.toml")[0]
	root := hook.SettingsFile{Path: config}.Parse()
	a := codexApprovals{config: config, states: root.Get("hooks", "state"), file: path}
	// Codex follows the links in a project's folder and in CODEX_HOME, but not those in ~/.codex.
	inProject, isProjects := host.Within(m.Project(), path)
	isProjects = isProjects && filepath.Dir(path) != filepath.Dir(config)
	switch {
	case isProjects:
		a.file = filepath.Join(textfile.Resolved(m.Project()), inProject)
	case m.Getenv("CODEX_HOME") != "":
		a.file = filepath.Join(textfile.Resolved(filepath.Dir(path)), filepath.Base(path))
	}
	return a
}

// of looks a handler up by its place: the pointer /hooks/PreToolUse/1/hooks/0 has the key FILE:pre_tool_use:1:0.
func (a codexApprovals) of(d *document, p placed) Approval {
	if p.group == "" {
		return Approval{Missing: true}
	}
	_, group := jsonedit.Split(p.group)
	_, handler := jsonedit.Split(p.pointer)
	state := a.states.Get(strings.Join([]string{a.file, codexEvent, group, handler}, ":"))
	approval := Approval{Missing: state.Get("trusted_hash").Value() != codexHash(d, p)}
	if enabled := state.Get("enabled"); enabled.Equals(false) {
		approval.Disabled = &hook.Setting{Key: "hooks.state", Path: a.config, Line: enabled.Line}
	}
	return approval
}

// codexHash digests a handler and its matcher as compact JSON with sorted keys and the defaults filled in.
func codexHash(d *document, p placed) string {
	handler := map[string]any{"type": p.Type, "command": p.Command, "async": p.Async, "timeout": cmp.Or(p.Timeout, codexDefaultTimeout)}
	var status string
	if v := p.value.Find("/statusMessage"); v != nil && jsonedit.Decode(v, &status) == nil {
		handler["statusMessage"] = status
	}
	definition := map[string]any{"event_name": codexEvent, "hooks": []any{handler}}
	if d.Find(p.group+"/matcher") != nil {
		definition["matcher"] = p.Matcher
	}
	text, _ := json.Marshal(definition, json.Deterministic(true))
	return fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}
