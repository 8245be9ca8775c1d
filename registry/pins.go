package registry

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry/manifest"
)

func (r *Registry) manifestFile(id identity.Identity) string {
	return ManifestsDir + "/" + r.Slug(id) + ".json"
}

// formerManifestFile returns the file of a tool list that was pinned while a token still stood
// in the identity, or "". Its name holds that token, so no message may give it.
func (r *Registry) formerManifestFile(id identity.Identity) string {
	if !strings.Contains(id.String(), "~") {
		return ""
	}
	var asRead struct {
		Servers map[string]stored `json:"servers"`
	}
	_ = json.Unmarshal(r.texts[AllowFile], &asRead) // it has been parsed before, or is absent
	for key, s := range asRead.Servers {
		if s.ToolsSHA256 == "" {
			continue
		}
		if e, _ := s.entry(key, r.Location); e.Identity == id && s.writtenSlug() != r.Slug(id) {
			return ManifestsDir + "/" + s.writtenSlug() + ".json"
		}
	}
	return ""
}

// manifestText returns an identity's tool list: the one about to be written, else the stored one.
func (r *Registry) manifestText(id identity.Identity) ([]byte, error) {
	name := r.manifestFile(id)
	if written := r.pins[name]; written != nil {
		return written, nil
	}
	text, err := r.text(name)
	if !errors.Is(err, fs.ErrNotExist) {
		return text, err
	}
	if former := r.formerManifestFile(id); former != "" {
		return r.text(former)
	}
	return nil, err
}

// Pinned returns the tool list that an allow pins, or nil if it pins none.
// A stored list that is missing or does not match its digest is an error.
func (r *Registry) Pinned(e Entry) (*manifest.Manifest, error) {
	if e.ToolsSHA256 == "" {
		return nil, nil
	}
	name := r.manifestFile(e.Identity)
	text, err := r.manifestText(e.Identity)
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
	r.renameManifest(e.Identity)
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
	if !pins(gone) {
		return
	}
	r.renameManifest(gone.Identity)
	if !slices.ContainsFunc(r.AllowsOf(gone.Identity), pins) {
		r.deleteManifest(r.manifestFile(gone.Identity))
	}
}

// renameManifest moves a tool list out of its former file, which could not be found once its entry is rewritten.
func (r *Registry) renameManifest(id identity.Identity) {
	former := r.formerManifestFile(id)
	if former == "" {
		return
	}
	if text, err := r.manifestText(id); err == nil {
		r.pins[r.manifestFile(id)] = text
		r.deleteManifest(former)
	}
}

// deleteManifest records no deletion of a file that was never stored.
func (r *Registry) deleteManifest(name string) {
	r.pins[name] = nil
	if _, err := r.source(name); errors.Is(err, fs.ErrNotExist) {
		delete(r.pins, name)
	}
}
