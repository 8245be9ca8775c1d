package review

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
)

// list is the allowlist or the denylist.
type list struct {
	// noun is one of its entries.
	noun string
	// widening is the direction of an entry that is added, or that covers more or lasts longer.
	widening Direction
}

var (
	allowlist = list{noun: "an allow", widening: Loosening}
	denylist  = list{noun: "a denial", widening: Tightening}
)

func registryChanges(base, head *registry.Registry) []Change {
	var c changes
	c.entries(allowlist, head, slices.Collect(base.Allows()), slices.Collect(head.Allows()))
	c.entries(denylist, head, slices.Collect(base.Denials()), slices.Collect(head.Denials()))
	if base.Exclusive() != head.Exclusive() {
		c.add(loosensIf(base.Exclusive()), "exclusive", "becomes %t", head.Exclusive())
	}
	return c
}

// entries compares two states of one list. Identities are written as head would write them.
func (c *changes) entries(l list, head *registry.Registry, before, after []registry.Entry) {
	server := func(e registry.Entry) string {
		text := cmp.Or(head.Portable(e.Identity).String(), "the name alone")
		if len(e.Versions) > 0 {
			text += " at " + strings.Join(e.Versions, ", ")
		}
		return text
	}
	was, is := byKey(before), byKey(after)
	for _, e := range after {
		old, existed := was[e.Key]
		switch {
		case !existed:
			c.add(l.widening, e.Key, "adds %s of %s (%s)", l.noun, server(e), e.Reason())
		case old.Identity != e.Identity:
			// To give a name-only entry an identity tightens it.
			c.add(loosensIf(!old.Identity.IsZero()), e.Key, "moves %s from %s to %s", l.noun, server(old), server(e))
		default:
			c.coverage(l, old, e)
			c.evidence(l, old, e)
		}
	}
	for _, e := range before {
		if _, kept := is[e.Key]; !kept {
			c.add(l.widening.opposite(), e.Key, "removes %s of %s", l.noun, server(e))
		}
	}
}

func byKey(entries []registry.Entry) map[string]registry.Entry {
	index := make(map[string]registry.Entry, len(entries))
	for _, e := range entries {
		index[e.Key] = e
	}
	return index
}

// coverage compares which versions an entry covers, and for how long.
func (c *changes) coverage(l list, old, e registry.Entry) {
	switch {
	case len(old.Versions) > 0 && len(e.Versions) == 0:
		c.add(l.widening, e.Key, "now covers every version")
	case len(old.Versions) == 0 && len(e.Versions) > 0:
		c.add(l.widening.opposite(), e.Key, "now covers only %s", strings.Join(e.Versions, ", "))
	default:
		c.members(l.widening, e.Key, "version ", old.Versions, e.Versions)
		if l == denylist && old.Unpinned != e.Unpinned {
			c.add(loosensIf(old.Unpinned), e.Key, "blocking unpinned use becomes %t", e.Unpinned)
		}
	}
	if old.ExpiresAt.Equal(e.ExpiresAt) {
		return
	}
	direction := l.widening
	endsSooner := !e.ExpiresAt.IsZero() && (old.ExpiresAt.IsZero() || e.ExpiresAt.Before(old.ExpiresAt))
	if endsSooner {
		direction = direction.opposite()
	}
	c.add(direction, e.Key, "expiry goes from %s to %s", expiry(old.ExpiresAt), expiry(e.ExpiresAt))
}

func expiry(at time.Time) string {
	if at.IsZero() {
		return "never"
	}
	return at.Format(time.DateOnly)
}

// evidence compares what an entry records of its grade and its tools.
func (c *changes) evidence(l list, old, e registry.Entry) {
	if l == allowlist {
		c.releases(old, e)
	} else {
		c.grade(l, e.Key, old, e)
	}
	if (old.HardFail == "") != (e.HardFail == "") {
		c.add(loosensIf(e.HardFail == ""), e.Key, "hard fail goes from %s to %s", orNone(old.HardFail), orNone(e.HardFail))
	}
	if old.Failed() && old.HardFail == e.HardFail && originOf(old) != originOf(e) {
		c.add(Loosening, e.Key, "its source goes from %s to %s", sourceOf(old), sourceOf(e))
	}
	for _, approval := range e.Approvals.Beyond(old.Approvals) {
		c.add(Loosening, e.Key, "adds approved tool %s", approval)
	}
	for _, approval := range old.Approvals.Beyond(e.Approvals) {
		c.add(Tightening, e.Key, "removes approved tool %s", approval)
	}
}

// releases compares the grade, the tools and the acts that two allows record for each use that both admit.
func (c *changes) releases(old, e registry.Entry) {
	admits := func(allow registry.Entry, version string) bool {
		return len(allow.Versions) == 0 || slices.Contains(allow.Versions, version)
	}
	for _, version := range registry.Union(usesOf(old), usesOf(e)...) {
		if !admits(e, version) {
			continue
		}
		was, is := old.At(version), e.At(version)
		subject := strings.TrimSuffix(e.Key+" at "+version, " at ")
		// A use that is new is compared with the one that the entry rested on.
		if version == "" && was.GradedVersion != is.GradedVersion {
			c.add(Loosening, subject, "graded version goes from %s to %s", orNone(was.GradedVersion), orNone(is.GradedVersion))
		}
		c.grade(allowlist, subject, was, is)
		if was.ToolsSHA256 != is.ToolsSHA256 {
			// 19 characters are "sha256:" and twelve digits.
			const what = "pinned tools go from %.19s to %.19s"
			c.add(loosensIf(was.ToolsSHA256 != ""), subject, what, orNone(was.ToolsSHA256), orNone(is.ToolsSHA256))
		}
		if was.ToolsPartial != is.ToolsPartial && was.ToolsSHA256 != "" {
			c.add(loosensIf(is.ToolsPartial), subject, "tools_partial becomes %t", is.ToolsPartial)
		}
		c.members(Loosening, subject, "the act: ", words(was.Acts), words(is.Acts))
	}
}

func (c *changes) grade(l list, subject string, old, e registry.Entry) {
	if old.Grade != e.Grade {
		c.add(regrading(l, old.Grade, e.Grade), subject, "grade goes from %s to %s", orNone(old.Grade), orNone(e.Grade))
	}
}

func words(acts []registry.Act) []string {
	var all []string
	for _, act := range acts {
		all = append(all, act.String())
	}
	return all
}

// regrading is the direction of a change of grade. A grade strengthens the entry that gains it, and a better one loosens.
func regrading(l list, was, is registry.Band) Direction {
	switch {
	case was == "":
		return l.widening
	case is == "":
		return l.widening.opposite()
	}
	return loosensIf(is < was)
}

func sourceOf(failure registry.Entry) string {
	return strings.TrimSpace(poller.FailedBy(failure) + " " + secrets.Redact(failure.API))
}

func orNone[T ~string](text T) T { return cmp.Or(text, "none") }
