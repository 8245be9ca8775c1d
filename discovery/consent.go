package discovery

import (
	"strings"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/tree"
)

// approval returns the part of an entry that lets calls through without a prompt.
func (f *file) approval(e entry) *AutoApproval {
	key := f.Format.Approval
	if f.Client == clients.Unknown {
		key = likeliestApproval(e.node)
	}
	if key == "" {
		return nil
	}
	a := &AutoApproval{Key: key}
	grant := func(tool string, line int) {
		if a.Line == 0 {
			a.Line = line
		}
		if tool == "*" {
			a.All = true
		} else {
			a.Tools = append(a.Tools, safeName(tool))
		}
	}
	setting := e.node.Get(key)
	if setting.Equals(true) || setting.Value() == "approve" {
		grant("*", setting.Line)
	}
	for _, tool := range setting.Elements() {
		grant(tool.Text, tool.Line)
	}
	for _, tool := range e.node.Get("tools").Members() { // Codex
		if mode := tool.Get("approval_mode"); mode.Value() == "approve" {
			if grant(tool.Key, mode.Line); !a.All {
				a.Key = mode.Key
			}
		}
	}
	if key == vibeApproval {
		for _, tool := range f.root.Get("tools").Members() {
			if name, ok := strings.CutPrefix(tool.Key, e.name+"_"); ok && tool.Get("permission").Value() == "always" {
				grant(name, tool.Get("permission").Line)
			}
		}
	}
	if a.Line == 0 {
		return nil
	}
	return a
}

// likeliestApproval returns the key that grants something in an entry whose client is not known.
func likeliestApproval(entry *tree.Node) string {
	for _, key := range clients.Approvals() {
		if setting := entry.Get(key); setting.Equals(true) || setting.Value() == "approve" || len(setting.Elements()) > 0 {
			return key
		}
	}
	return vibeApproval
}

// vibeApproval is kept outside the entry.
const vibeApproval = "permission"

// consent returns the file's settings that switch off a prompt. Approving one
// tool is how clients are meant to be used, so only grants of whole servers count.
func (f *file) consent() []Setting {
	var settings []Setting
	for _, c := range f.Format.Consent {
		if n := at(f.root, c.Key); n.Value() == c.Value {
			settings = append(settings, Setting{Key: strings.ReplaceAll(c.Key, "/", "."), Line: n.Line, Effect: c.Effect})
		}
	}
	grants := f.Format.Grants
	if grants.Key == "" {
		return settings
	}
	for _, item := range at(f.root, grants.Key).Elements() {
		rule, ok := strings.CutPrefix(item.Text, grants.Prefix)
		server, tool, _ := strings.Cut(rule, grants.Separator)
		setting := Setting{Key: strings.ReplaceAll(grants.Key, "/", "."), Line: item.Line, Effect: "runs all of one server's tools without asking", Server: safeName(server)}
		switch {
		case !ok || !item.Is(tree.String) || server == "" || server == "builtin" || tool != "" && tool != "*":
		case server != "*":
			settings = append(settings, setting)
		case grants.Prefix == "": // the clients with a prefix skip a wildcard server
			setting.Effect, setting.Server = "runs every server's tools without asking", ""
			settings = append(settings, setting)
		}
	}
	return settings
}
