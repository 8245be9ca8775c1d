package registry

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry/manifest"
)

// Tightened returns r with all that a later, unsound state of it tightens, and nothing that it loosens.
// Each file of that state counts if it parses. It reports false if neither list does.
func (r *Registry) Tightened(at Location, read Reader, now time.Time) (*Registry, bool) {
	later := Empty(at)
	later.source = read
	allowErr := later.readList(later.allow)
	// The caller knows of these faults, and a file that has one gives what it can.
	if later.readList(later.deny) != nil {
		later.salvageDenials()
	}
	_ = later.readLedger()
	if later.allow.absent && later.deny.absent {
		return r, false
	}
	if allowErr != nil {
		later.allow = r.allow
	}

	t := r.clone()
	t.allow.changed = t.allow.absent
	t.narrowAllows(r, later, now)
	for _, l := range []*list{later.deny, later.allow} {
		for row := range l.all() {
			if row.effect == denies {
				t.addDenial(row)
			}
		}
	}
	if later.Exclusive() && !t.Exclusive() {
		t.allow.layout = exclusiveLayout()
		t.allow.changed = true
	}
	return t, true
}

// salvageDenials reads the entries of a denylist that is JSON, but has a field of the wrong type somewhere.
// Of an entry with such a field it keeps the identity, since doubt never allows.
func (r *Registry) salvageDenials() {
	text, _ := r.text(DenyFile)
	var file struct {
		Servers map[string]jsontext.Value `json:"servers"`
	}
	if json.Unmarshal(text, &file) != nil {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(file.Servers)) {
		var s stored
		if json.Unmarshal(file.Servers[key], &s) != nil {
			var fields map[string]any
			_ = json.Unmarshal(file.Servers[key], &fields) // what is no object denies its key
			field := func(name string) string {
				value, _ := fields[name].(string)
				return value
			}
			s = stored{URL: field("url"), Package: field("package"), Command: field("command")}
		}
		e, _ := s.entry(key, r.Location)
		r.deny.set(e)
		r.deny.absent = false
	}
}

// addDenial adds a denial, and loses nothing of one that has its key.
func (r *Registry) addDenial(added *row) {
	held := r.deny.rows[added.Key]
	switch {
	case held == nil:
		r.deny.put(added)
	case subsumes(held.Entry, added.Entry):
		return
	case subsumes(added.Entry, held.Entry) && !held.Failed():
		// A failure is never replaced, since its evidence says which source may lift it.
		r.deny.put(added)
	case held.Identity.IsZero() || !added.Identity.IsZero() && outlasts(held.Entry, added.Entry):
		r.denyUnderOwnKey(added.Entry)
	default:
		// The key goes to the denial that has only a name, or else to the one that lasts longer.
		r.denyUnderOwnKey(held.Entry)
		r.deny.put(added)
	}
	r.deny.changed = true
}

// denyUnderOwnKey files a denial under a key that no denial of another reach has. A name alone cannot move.
func (r *Registry) denyUnderOwnKey(e Entry) {
	if e.Identity.IsZero() {
		return
	}
	e.Key += "-" + identity.Digest(fmt.Sprint(e.Identity, e.Versions, e.Unpinned, e.ExpiresAt.Unix(), e.Failed(), e.HardFail))
	r.deny.set(e)
}

// subsumes reports whether denial a blocks all that b does, as firmly and for as long.
func subsumes(a, b Entry) bool {
	asGrave := !b.Failed() || asFirm(a, b)
	// A name is blocked at every version.
	asMany := a.Identity.IsZero() || asWide(a, b)
	return a.Identity == b.Identity && asMany && asGrave && outlasts(a, b)
}

// outlasts reports whether a stands at least as long as b.
func outlasts(a, b Entry) bool {
	endless := func(e Entry) bool { return e.Failed() || e.ExpiresAt.IsZero() }
	return endless(a) || !endless(b) && !a.ExpiresAt.Before(b.ExpiresAt)
}

// narrowAllows leaves on r, a copy of old, only what both old and later allow.
func (r *Registry) narrowAllows(old, later *Registry, now time.Time) {
	for was := range old.Allows() {
		kept := slices.ContainsFunc(later.successors(was, now), func(is Entry) bool { return r.keepShared(was, is, later) })
		if !kept {
			r.removeAllow(was)
		}
	}
	// A pattern may have given way to some of the servers that it matched.
	for is := range later.Allows() {
		if is.Identity.IsZero() || len(r.AllowsOf(is.Identity)) > 0 || later.withdraws(is, now) {
			continue
		}
		for _, was := range old.AllowsOf(is.Identity) {
			tools, err := old.Pinned(was)
			part, overlaps := shared(was, is)
			if err != nil || !overlaps {
				continue
			}
			part.Key = r.Slug(is.Identity)
			part.Identity = is.Identity
			part.URLs = is.URLs
			r.setAllow(part, tools)
			break
		}
	}
}

// successors returns r's allows that admit the server of an earlier one. That of the same key comes first.
func (r *Registry) successors(was Entry, now time.Time) []Entry {
	var entries []Entry
	for _, row := range r.allow.near(was.Key, was.Identity) {
		sameServer := row.Identity == was.Identity || row.Identity.Matches(was.Identity)
		if row.effect == allows && sameServer && !r.withdraws(row.Entry, now) {
			entries = append(entries, row.Entry)
		}
	}
	return entries
}

// withdraws reports whether r rules out an allow that would still admit its server beside r's denials:
// only the ledger holds the failure, or only a name ties the denial to the allow.
func (r *Registry) withdraws(allow Entry, now time.Time) bool {
	denied, ok := errors.AsType[*DeniedError](r.Refuses(allow, now))
	return ok && (denied.Remembered || denied.Denial.Identity.IsZero() || allow.Identity.IsZero())
}

// keepShared cuts the allow was down to what its successor in later allows too, and reports whether that is anything.
func (r *Registry) keepShared(was, is Entry, later *Registry) bool {
	e, overlaps := shared(was, is)
	if !overlaps {
		return false
	}
	// A first pin tightens. Another in the place of one would approve tools.
	pinsOther := func(alias Entry) bool { return alias.ToolsSHA256 != "" && alias.ToolsSHA256 != is.ToolsSHA256 }
	// With several releases, the list would be laid on versions that it is not of.
	oneRelease := len(was.Releases)+len(is.Releases) == 0
	var tools *manifest.Manifest
	if was.ToolsSHA256 == "" && oneRelease && !slices.ContainsFunc(r.AllowsOf(was.Identity), pinsOther) {
		tools, _ = later.Pinned(is)
	}
	if tools != nil {
		e.ToolsSHA256 = is.ToolsSHA256
		e.ToolsPartial = is.ToolsPartial
	}
	sameScope := slices.Equal(e.Versions, was.Versions) && e.ExpiresAt.Equal(was.ExpiresAt) && len(e.CommandLines) == len(was.CommandLines)
	sameTools := e.ToolsSHA256 == was.ToolsSHA256 && len(was.Approvals.Beyond(e.Approvals)) == 0
	if !sameScope || !sameTools || e.Strict != was.Strict {
		r.setAllow(e.Only(e.Versions), tools)
	}
	return true
}

// shared returns the allow was with only the versions, time, command lines and approved tools that is has too.
// It reports false if they have no version in common.
func shared(was, is Entry) (Entry, bool) {
	e := was
	e.Strict = was.Strict || is.Strict
	e.Approvals = was.Approvals.common(is.Approvals)
	e.CommandLines = slices.DeleteFunc(slices.Clone(was.CommandLines), func(line []string) bool {
		return !slices.ContainsFunc(is.CommandLines, func(other []string) bool { return slices.Equal(line, other) })
	})
	if outlasts(was, is) {
		e.ExpiresAt = is.ExpiresAt
	}
	switch {
	case len(was.Versions) == 0:
		e.Versions = is.Versions
	case len(is.Versions) > 0:
		e.Versions = common(was.Versions, is.Versions)
		return e, len(e.Versions) > 0
	}
	return e, true
}

func common(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(item string) bool { return !slices.Contains(b, item) })
}
