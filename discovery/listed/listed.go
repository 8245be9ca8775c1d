// Package listed keeps what the grader has seen of each server's tools, so that a scan can say its reach while offline.
// The files are in the user's cache, and any of them may be deleted at any time.
package listed

import (
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry/manifest"
)

// Tools is what a list of tools shows of a server's reach. It holds none of the server's own text.
type Tools struct {
	Capabilities []manifest.Capability `json:"capabilities"`
	// Partial is set when the server may list more tools to its real users.
	Partial bool `json:"partial"`
}

func pathOf(m host.Machine, id identity.Identity) string {
	return m.StateFor("cache/reach", id.String())
}

// Save keeps a server's tools if it can.
func Save(m host.Machine, id identity.Identity, tools Tools) {
	kept := Load(m, id)
	if kept != nil && kept.Partial == tools.Partial && slices.Equal(kept.Capabilities, tools.Capabilities) {
		return
	}
	text, err := json.Marshal(tools)
	if err == nil {
		_ = textfile.Write(pathOf(m, id), text, 0o600)
	}
}

// Load returns what Save kept, or nil if that is missing or damaged.
func Load(m host.Machine, id identity.Identity) *Tools {
	var tools Tools
	text, err := textfile.Read(pathOf(m, id))
	if err != nil || json.Unmarshal(text, &tools) != nil {
		return nil
	}
	if slices.ContainsFunc(tools.Capabilities, func(c manifest.Capability) bool { return !c.Known() }) {
		return nil
	}
	return &tools
}
