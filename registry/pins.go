package registry

import (
	"fmt"
	"slices"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry/manifest"
)

func (r *Registry) manifestFile(id identity.Identity) string {
	return ManifestsDir + "/" + r.Slug(id) + ".json"
}

// Pinned returns the tool list that an allow pins, or nil if it pins none.
// A stored list that is missing or does not match its digest is an error.
func (r *Registry) Pinned(e Entry) (*manifest.Manifest, error) {
	if e.ToolsSHA256 == "" {
		return nil, nil
	}
	name := r.manifestFile(e.Identity)
	text, err := r.text(name)
	if written := r.pins[name]; written != nil {
		text, err = written, nil
	}
	if err != nil {
		return nil, fmt.Errorf("the tool list that %q pins cannot be read from %s: %w", e.Key, r.path(name), textfile.Cause(err))
	}
	tools, err := manifest.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.path(name), err)
	}
	if tools.Digest() != e.ToolsSHA256 {
		return nil, fmt.Errorf("%s does not match the tools_sha256 of %q", r.path(name), e.Key)
	}
	return &tools, nil
}

// pin stores a tool list for an allow that is being admitted, and has its aliases that pin one follow it.
func (r *Registry) pin(e *Entry, tools *manifest.Manifest) {
	e.ToolsSHA256 = tools.Digest()
	r.pins[r.manifestFile(e.Identity)] = tools.Marshal()
	for _, alias := range r.AllowsOf(e.Identity) {
		outdated := alias.ToolsSHA256 != "" && alias.ToolsSHA256 != e.ToolsSHA256
		if alias.Key != e.Key && alias.Identity == e.Identity && outdated {
			alias.ToolsSHA256 = e.ToolsSHA256
			r.allow.set(alias)
		}
	}
}

// unpin deletes the tool list of an entry that is gone, unless an alias still pins it.
func (r *Registry) unpin(gone Entry) {
	pins := func(e Entry) bool { return e.ToolsSHA256 != "" }
	if pins(gone) && !slices.ContainsFunc(r.AllowsOf(gone.Identity), pins) {
		r.pins[r.manifestFile(gone.Identity)] = nil
	}
}
