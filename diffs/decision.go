package diffs

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
)

// Decision is a person's word on a server.
type Decision struct {
	standing.Named
	Why       string
	Expires   time.Time
	Approvals registry.Approvals
}

// Decided is what a decision did to a registry.
type Decided struct {
	// Key is the entry's key.
	Key     string   `json:"key"`
	Changed bool     `json:"changed"`
	Removed []string `json:"removed,omitempty"`
}

func (d Decision) addSpellings(e *registry.Entry) {
	e.URLs = registry.Union(e.URLs, strings.Fields(d.URL)...)
	for _, s := range d.Servers {
		addSpellings(e, s)
	}
}

// Allow records the decision as an allow, through the admit rule. An entry that
// already admits the server is added to, and keeps its grade where that still covers it.
func (d Decision) Allow(r *registry.Draft, by registry.Stamp) (Decided, error) {
	old := d.allowToExtend(r.Registry)
	if err := r.NameAdmissible(d.Name, by.Now); err != nil {
		return Decided{}, err
	}
	// The named version may be denied even though an allow of any version stands.
	if len(d.Versions) > 0 {
		if err := r.Admissible(registry.Entry{Key: old.Key, Identity: d.Identity, Versions: d.Versions}, by.Now); err != nil {
			return Decided{Key: old.Key}, err
		}
	}
	e := d.extend(old, by.Now)
	if err := r.Admissible(e, by.Now); err != nil || reflect.DeepEqual(e, old) {
		return Decided{Key: e.Key}, err
	}
	e.AddedAt = cmp.Or(e.AddedAt, by.String())
	d.addSpellings(&e)
	if len(d.Versions) == 1 && len(e.Versions) > 0 {
		return Decided{Key: e.Key, Changed: true}, r.AdmitUse(e, d.Versions[0], nil, by)
	}
	return Decided{Key: e.Key, Changed: true}, r.Admit(e, nil, by)
}

// extend returns an allow with the decision added to it.
func (d Decision) extend(old registry.Entry, now time.Time) registry.Entry {
	e := old
	e.Identity = d.Identity
	e.Why = cmp.Or(d.Why, old.Why)
	e.Approvals = old.Approvals.With(d.Approvals)
	switch {
	case old.Identity.IsZero():
		e.Versions = registry.Union(d.Versions)
	case len(old.Versions) > 0 && len(d.Versions) == 0:
		// Unpinned use has no grade, but is still held to the tools that are pinned.
		e = e.WithUnpinned(registry.Release{ToolsSHA256: old.ToolsSHA256, Trial: registry.Trial{ToolsPartial: old.ToolsPartial}}, nil)
	case len(old.Versions) > 0:
		for _, version := range d.Versions {
			if !slices.Contains(old.Versions, version) {
				e = e.WithPinned(registry.Release{Version: version})
			}
		}
	}
	// Allowing again renews an entry, but answering a prompt about a tool does not extend it.
	if !d.Expires.IsZero() || len(d.Approvals) == 0 || old.Expired(now) {
		e.ExpiresAt = d.Expires
	}
	if e.Basis != registry.BasisGraded || old.Identity != e.Identity || !d.Expires.IsZero() {
		e.Basis = registry.BasisOperator
		e.Evidence = registry.Evidence{}
	}
	return e
}

// allowToExtend returns the entry that the decision adds to, which may be no more than a key.
func (d Decision) allowToExtend(r *registry.Registry) registry.Entry {
	key := d.Name
	// The entry was for this server once, but can no longer tell it from any other that its wrapper starts.
	stale, _ := r.Allowed(key)
	if former := d.Server().Former; former.Doubt == identity.AnyServer && stale.Identity == former.Identity && !stale.Strict {
		return registry.Entry{Key: key}
	}
	if !d.Identity.IsZero() {
		key = r.AllowKey(d.Name, d.Identity)
		aliases := slices.DeleteFunc(r.AllowsOf(d.Identity), func(e registry.Entry) bool { return e.Identity != d.Identity })
		if key != d.Name && len(aliases) > 0 {
			return aliases[0]
		}
	}
	old, _ := r.Allowed(key)
	if !old.Identity.IsZero() && old.Identity != d.Identity {
		return registry.Entry{Key: r.Slug(d.Identity)}
	}
	old.Key = key
	return old
}

// Deny records the decision as a denial, under every name that allowed the server.
func (d Decision) Deny(r *registry.Draft, by registry.Stamp) (Decided, error) {
	denial := registry.Entry{
		Key: d.Name, Identity: d.Identity, Basis: registry.BasisOperator, Why: d.Why, AddedAt: by.String(), ExpiresAt: d.Expires,
	}
	if _, allowed := r.Allowed(d.Name); d.Identity.IsZero() && !allowed {
		if err := registry.ValidKey(d.Name); err != nil {
			return Decided{}, err
		}
	}
	if d.Typed && len(d.Versions) > 0 {
		// The name stays free for the other versions.
		denial.Key = ""
		denial.Versions = d.Versions
		denial.Unpinned = true
	}
	if !d.Identity.IsZero() && r.DenyKey(denial.Key, d.Identity) != denial.Key {
		denial.Key = ""
	}
	d.addSpellings(&denial)
	// The person named this server, so its name counts even where an untrusted project gave it.
	servers := slices.Clone(d.Servers)
	for i := range servers {
		servers[i].Untrusted = false
	}
	p := planner{Input: Input{Registry: r, Now: by.Now}, next: r.Clone(), usage: newUsage(servers)}
	p.revoke(denial, poller.Grade{})
	if len(p.plan.Revocations) == 0 {
		decided := d.reword(r.Registry, cmp.Or(d.Name, r.Slug(d.Identity)), by)
		decided.Changed = r.Endorse(denial, by) || decided.Changed
		return decided, nil
	}
	c := p.plan.Revocations[0]
	return Decided{Key: strings.Join(c.Keys, ", "), Changed: true, Removed: c.Removes}, c.apply(r, by)
}

// reword gives a denial that already stands the decision's reason.
func (d Decision) reword(r *registry.Registry, key string, by registry.Stamp) Decided {
	old, ok := r.Denied(key)
	if !ok || old.Identity != d.Identity || old.Failed() || d.Why == "" || d.Why == old.Why {
		return Decided{Key: key}
	}
	old.Why = d.Why
	r.Deny(old, by)
	return Decided{Key: key, Changed: true}
}
