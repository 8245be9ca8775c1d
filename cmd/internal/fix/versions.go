package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller/hardfail"
	"github.com/doorman/doorman/poller/images"
	"github.com/doorman/doorman/poller/packages"
	"github.com/doorman/doorman/registry"
)

// A usedPackage is a package, and the server that runs it.
type usedPackage struct {
	launch.Package
	by discovery.Server
}

// at returns the server as it would be with the package pinned to a version.
func (p usedPackage) at(version string) discovery.Server {
	s := p.by
	if s.Identity == p.Identity {
		s.Version = version
		s.Range = ""
	}
	s.Also = slices.Clone(s.Also)
	for i, use := range s.Also {
		if use.Identity == p.Identity {
			s.Also[i].Version = version
		}
	}
	return s
}

// A question is what a package registry is asked.
type question struct {
	id        identity.Identity
	wanted    string
	userNamed bool
}

func (p usedPackage) question() question {
	return question{id: p.Identity, wanted: p.Version, userNamed: p.by.UserNamed}
}

// An answer is the versions on offer, the newest first.
type answer struct {
	versions []string
	err      error
}

// versions chooses what to pin.
type versions struct {
	riskmap.Options
	judge *standing.Judge
	// hardFails are those that this user has seen, whether or not a registry holds them.
	hardFails []registry.Entry
	answers   map[question]*answer
	failures  []discovery.Problem
}

func newVersions(opts riskmap.Options) (*versions, error) {
	settings := func() (config.Config, error) { return opts.Settings, nil }
	seen, err := hardfail.In(opts.Session.Machine).Recall(hardfail.Query{Settings: settings, Now: opts.Session.Now()})
	return &versions{Options: opts, judge: opts.Judge(), hardFails: seen.Denials(), answers: map[question]*answer{}}, err
}

// lookUp asks about the packages for which the registry settles nothing.
func (v *versions) lookUp(ctx context.Context, unpinned []usedPackage) {
	const atOnce = 8
	store := packages.New(v.Session.Machine, packages.Options{Private: v.Settings.Sources.OSV.Private})
	var asking errgroup.Group
	asking.SetLimit(atOnce)
	var asked []usedPackage
	for _, p := range unpinned {
		q := p.question()
		if v.answers[q] != nil || v.approved(p) != "" || v.deniesAll(p) {
			continue
		}
		a := new(answer)
		v.answers[q] = a
		asked = append(asked, p)
		asking.Go(func() error {
			a.versions, a.err = v.ask(ctx, store, q)
			return nil
		})
	}
	_ = asking.Wait()
	for _, p := range asked {
		err := v.answers[p.question()].err
		if errors.Is(err, packages.ErrOutage) || errors.Is(err, images.ErrOutage) {
			v.failures = append(v.failures, discovery.Problem{Cause: fmt.Sprintf("cannot look up %s: %v", p.Name, err)})
		}
	}
}

func (v *versions) ask(ctx context.Context, store *packages.Store, q question) ([]string, error) {
	if !packages.Handles(q.id) {
		image, err := images.Resolve(ctx, v.Session.Machine, q.id, q.wanted, q.userNamed)
		return []string{image.PinDigest}, err
	}
	publishedBy := v.Session.Now().Add(-time.Duration(v.Settings.Poll.MinAge))
	return store.Settled(ctx, packages.Use{Identity: q.id, UserNamed: q.userNamed}, q.wanted, publishedBy)
}

// choose returns the version to pin and why. If there is none, it says why not.
func (v *versions) choose(p usedPackage) (version, why string) {
	if v.judge.Of(p.by).Standing.Err != nil {
		return "", "a registry that might deny a version cannot be read"
	}
	if p.Pinned {
		return v.newerApproved(p), "the registry approves this later version"
	}
	if version := v.approved(p); version != "" {
		return version, "the registry approves this version"
	}
	a := v.answers[p.question()]
	switch {
	case v.deniesAll(p):
		return "", "it is denied or has hard-failed, so remove it instead"
	case a == nil:
		return "", "it has been added since the scan"
	case a.err != nil:
		return "", a.err.Error()
	case len(a.versions) == 0:
		return "", fmt.Sprintf("no release that it asks for is older than min_age (%s)", v.Settings.Poll.MinAge)
	}
	at := slices.IndexFunc(a.versions, func(version string) bool { return v.isSafe(p, version) })
	switch {
	case at < 0:
		return "", "the gate would block each version that it could be pinned to"
	case p.Ecosystem == "docker":
		return a.versions[at], "the image that its tag has now"
	}
	return a.versions[at], fmt.Sprintf("the newest that is older than min_age (%s)", v.Settings.Poll.MinAge)
}

// approved returns the newest version that the registry approves and that can be pinned, or "".
func (v *versions) approved(p usedPackage) string {
	s := p.by
	if s.Identity != p.Identity { // a bridge or an extra has its own allow, if any
		s.Subject = identity.Subject{Use: p.Use()}
	}
	for _, version := range v.judge.ApprovedVersions(s) {
		if p.IsExact(version) && v.isSafe(p, version) {
			return version
		}
	}
	return ""
}

// newerApproved returns where to move a pin to, or "". Digests have no order, so one moves only if it is blocked.
func (v *versions) newerApproved(p usedPackage) string {
	if !p.Pinned || p.Written == "" {
		return ""
	}
	approved := v.approved(p)
	if approved == "" || approved == p.Version {
		return ""
	}
	isBetter := registry.CompareVersions(p.Identity, approved, p.Version) > 0
	if launch.IsDigest(p.Version) || launch.IsDigest(approved) {
		isBetter = !v.judge.Of(p.by).Admitted()
	}
	if !isBetter {
		return ""
	}
	return approved
}

// deniesAll reports whether no version would do, which shows in one that nobody has listed.
func (v *versions) deniesAll(p usedPackage) bool {
	const unlisted = "0.0.0-unlisted"
	return v.hasHardFailed(p, unlisted) || v.judge.Of(p.at(unlisted)).Standing.Status == registry.Denied
}

func (v *versions) isSafe(p usedPackage, version string) bool {
	return !v.hasHardFailed(p, version) && v.standsNoWorse(p.by, p.at(version))
}

func (v *versions) hasHardFailed(p usedPackage, version string) bool {
	use := identity.Use{Identity: p.Identity, Version: version}
	return slices.ContainsFunc(v.hardFails, func(denial registry.Entry) bool { return denial.Blocks(use) })
}

// standsNoWorse reports whether an edited server is not denied, and is allowed if it was.
func (v *versions) standsNoWorse(was, is discovery.Server) bool {
	after := v.judge.Of(is).Standing.Status
	return after.Allowed() || after != registry.Denied && !v.judge.Of(was).Standing.Status.Allowed()
}
