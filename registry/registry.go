package registry

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry/manifest"
)

// The files of a registry.
const (
	AllowFile    = "allowlist.json"
	DenyFile     = "denylist.json"
	LedgerFile   = "ledger.jsonl"
	ManifestsDir = "manifests"
)

// ErrMissing means that a folder holds neither list.
var ErrMissing = errors.New("there is no registry")

// Reader returns the bytes of a registry's file, given its name with forward
// slashes, or an error that is fs.ErrNotExist.
type Reader func(name string) ([]byte, error)

// Registry is a registry folder in memory.
type Registry struct {
	Location

	source      Reader
	allow, deny *list
	ledger      ledger
	// texts are the lists and the ledger as they were read.
	texts map[string][]byte
	// pins are the manifest files to write; a nil one is to be deleted.
	pins map[string][]byte
}

// Parse reads a registry from anywhere, such as a git tree.
func Parse(at Location, read Reader) (*Registry, error) {
	r, err := parseLists(at, read)
	if err != nil {
		return nil, err
	}
	if err := r.readLedger(); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Registry) readLedger() error {
	text, err := r.text(LedgerFile)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		r.texts[LedgerFile] = text
		r.ledger, err = parseLedger(r.path(LedgerFile), text, r.spelt)
	}
	return err
}

// Empty returns a registry with no entries, whose lists are yet to be written.
func Empty(at Location) *Registry {
	r := &Registry{
		Location: at, source: func(string) ([]byte, error) { return nil, fs.ErrNotExist },
		allow: newList(decisionAllow), deny: newList(decisionDeny),
		ledger: ledger{failures: map[string][]Entry{}}, pins: map[string][]byte{}, texts: map[string][]byte{},
	}
	r.allow.absent, r.deny.absent = true, true
	return r
}

// parseLists reads the allowlist first. Writers replace it last, so no reader
// pairs a new allowlist with an old denylist.
func parseLists(at Location, read Reader) (*Registry, error) {
	r := Empty(at)
	r.source = read
	for _, l := range []**list{&r.allow, &r.deny} {
		name := (*l).fileName()
		text, err := r.text(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		r.texts[name] = text
		if *l, err = parseList(at.path(name), text, (*l).decision, at); err != nil {
			return nil, err
		}
	}
	if r.allow.absent && r.deny.absent {
		return nil, fmt.Errorf("%w in %s", ErrMissing, at.Dir)
	}
	return r, nil
}

func (r *Registry) text(name string) ([]byte, error) {
	data, err := r.source(name)
	if err != nil {
		return nil, err
	}
	return textfile.Decode(data)
}

// clone returns a copy that can change without changing r.
func (r *Registry) clone() *Registry {
	c := *r
	c.allow, c.deny, c.ledger, c.pins = r.allow.clone(), r.deny.clone(), r.ledger.clone(), maps.Clone(r.pins)
	return &c
}

// Same reports whether two registries were read from the same bytes.
func (r *Registry) Same(other *Registry) bool {
	return maps.EqualFunc(r.texts, other.texts, bytes.Equal)
}

// Exclusive reports whether the allowlist declares that no other registry's allows count.
func (r *Registry) Exclusive() bool { return r.allow.exclusive }

// Allows yields the entries that admit a server, in file order.
func (r *Registry) Allows() iter.Seq[Entry] { return r.entries(allows) }

// Denials yields the entries that block one, in file order.
func (r *Registry) Denials() iter.Seq[Entry] { return r.entries(denies) }

func (r *Registry) entries(want effect) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for _, l := range []*list{r.deny, r.allow} {
			for row := range l.all() {
				if row.effect == want && !yield(row.Entry) {
					return
				}
			}
		}
	}
}

// Allowed returns the allowlist's entry under a key, whether or not it is sound.
func (r *Registry) Allowed(key string) (Entry, bool) { return r.allow.entry(key) }

// Denied returns the denylist's entry under a key.
func (r *Registry) Denied(key string) (Entry, bool) { return r.deny.entry(key) }

// AllowsOf returns the entries that admit an identity, under any key.
func (r *Registry) AllowsOf(id identity.Identity) []Entry {
	var entries []Entry
	for _, row := range r.allow.near("", id) {
		if row.effect == allows && row.Identity.Matches(id) {
			entries = append(entries, row.Entry)
		}
	}
	return entries
}

// DenialsOf returns the denials that cover an identity, at any version.
func (r *Registry) DenialsOf(id identity.Identity) []Entry {
	return slices.DeleteFunc(r.denialsNear("", id), func(e Entry) bool { return !e.Identity.Covers(id) })
}

func (r *Registry) denialsNear(key string, ids ...identity.Identity) []Entry {
	var entries []Entry
	for _, row := range append(r.deny.near(key, ids...), r.allow.near(key, ids...)...) {
		if row.effect == denies {
			entries = append(entries, row.Entry)
		}
	}
	return entries
}

// Ledger returns every recorded change, oldest first.
func (r *Registry) Ledger() []Event { return r.ledger.events }

// LedgerLines returns the ledger as it was read, without the space around each line.
func (r *Registry) LedgerLines() []string {
	lines := strings.Split(string(r.ledger.text), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return lines
}

// Slug is the key for an identity that has no usable name. It is the same in every clone of a project.
func (r *Registry) Slug(id identity.Identity) string { return id.RelativeTo(r.spelt).Slug() }

// Portable returns an identity as the registry's files spell it.
func (r *Registry) Portable(id identity.Identity) identity.Identity { return id.RelativeTo(r.spelt) }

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

// File is one file to write, by its name in the registry. Nil data deletes it.
type File struct {
	Name string
	Data []byte
}

// Files renders what has changed, in the order to write it. Cut off at any point, the registry
// allows nothing that it allowed neither before nor after. The allowlist comes last, so that
// until the write is whole, the same command finds the same work to do.
func (r *Registry) Files(by Stamp) ([]File, error) {
	var files []File
	if len(r.ledger.events) > r.ledger.stored {
		data, err := r.ledger.render(r.spelt)
		if err != nil {
			return nil, err
		}
		files = append(files, File{LedgerFile, data})
	}
	for _, name := range slices.Sorted(maps.Keys(r.pins)) {
		files = append(files, File{name, r.pins[name]})
	}
	for _, l := range []*list{r.deny, r.allow} {
		if l.changed || l.absent && len(files) > 0 {
			data, err := l.render(r.spelt, by.Now)
			if err != nil {
				return nil, err
			}
			files = append(files, File{l.fileName(), data})
		}
	}
	for _, f := range files {
		if len(f.Data) > textfile.MaxSize {
			return nil, fmt.Errorf("%s would become %w, so nothing was written; move what it no longer needs to another file", r.path(f.Name), textfile.ErrTooLarge)
		}
	}
	return files, nil
}

func (l Location) path(name string) string { return filepath.Join(l.Dir, filepath.FromSlash(name)) }
