package discovery

import (
	"strings"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/tree"
	"github.com/doorman/doorman/registry/manifest"
)

// vibeApproval is Mistral Vibe's key, which stands outside the entry: tools.SERVER_TOOL.permission.
const vibeApproval = "permission"

// autoApproval returns the part of an entry that lets calls through without a prompt, or nil.
func (f *file) autoApproval(e entry) *AutoApproval {
	key := f.Format.Approval
	if f.Client == clients.Unknown {
		key = likeliestApprovalKey(e.node)
	}
	if key == "" {
		return nil
	}
	a := &AutoApproval{Key: key}
	setting := e.node.Get(key)
	if approvesAll(setting) {
		a.addTool("*", setting.Line)
	}
	for _, tool := range setting.Elements() {
		a.addTool(tool.Text, tool.Line)
	}
	// Codex has tools.TOOL.approval_mode in the entry.
	for _, tool := range e.node.Get("tools").Members() {
		if mode := tool.Get("approval_mode"); mode.Value() == "approve" {
			a.addTool(tool.Key, mode.Line)
			if !a.All {
				a.Key = mode.Key
			}
		}
	}
	if key == vibeApproval {
		for _, tool := range f.root.Get("tools").Members() {
			permission := tool.Get(vibeApproval)
			if name, ok := strings.CutPrefix(tool.Key, e.name+"_"); ok && permission.Value() == "always" {
				a.addTool(name, permission.Line)
			}
		}
	}
	if a.Line == 0 {
		return nil
	}
	return a
}

// addTool takes * for all of them. The line of the first is kept.
func (a *AutoApproval) addTool(tool string, line int) {
	if a.Line == 0 {
		a.Line = line
	}
	if tool == "*" {
		a.All = true
	} else {
		a.Tools = append(a.Tools, manifest.RedactName(tool))
	}
}

func approvesAll(setting *tree.Node) bool {
	return setting.Equals(true) || setting.Value() == "approve"
}

// likeliestApprovalKey returns the key that approves something in an entry whose client is not known.
func likeliestApprovalKey(entry *tree.Node) string {
	for _, key := range clients.Approvals() {
		if setting := entry.Get(key); approvesAll(setting) || len(setting.Elements()) > 0 {
			return key
		}
	}
	return vibeApproval
}

// settingsThatSkipConsent returns the file's settings that switch off a prompt.
func (f *file) settingsThatSkipConsent() []Setting {
	var settings []Setting
	for _, c := range f.Format.Consent {
		if n := nodeAt(f.root, c.Key); n.Value() == c.Value {
			settings = append(settings, Setting{Key: dotted(c.Key), Line: n.Line, Effect: c.Effect})
		}
	}
	grants := f.Format.Grants
	if grants.Key == "" {
		return settings
	}
	for _, item := range nodeAt(f.root, grants.Key).Elements() {
		if setting, ok := wholeServerGrant(item, grants); ok {
			settings = append(settings, setting)
		}
	}
	return settings
}

// wholeServerGrant reads an item such as mcp__wiki. One such as mcp__wiki__search does
// not count, since approving one tool is how clients are meant to be used.
func wholeServerGrant(item *tree.Node, grants clients.Grants) (Setting, bool) {
	rule, hasPrefix := strings.CutPrefix(item.Text, grants.Prefix)
	if !hasPrefix || !item.Is(tree.String) {
		return Setting{}, false
	}
	server, tool, _ := strings.Cut(rule, grants.Separator)
	allTools := tool == "" || tool == "*"
	if !allTools || server == "" || server == "builtin" {
		return Setting{}, false
	}
	setting := Setting{Key: dotted(grants.Key), Line: item.Line}
	if server != "*" {
		setting.Effect = "runs all of one server's tools without asking"
		setting.Server = safeName(server)
		return setting, true
	}
	// The clients with a prefix do not honour a wildcard server.
	if grants.Prefix != "" {
		return Setting{}, false
	}
	setting.Effect = "runs every server's tools without asking"
	return setting, true
}
