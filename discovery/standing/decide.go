package standing

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/registry"
)

// AmbiguousError is a word that may mean several servers.
type AmbiguousError struct {
	Word   string
	Choice []Named
}

func (e AmbiguousError) Error() string { return escape.Line(e.Word) + " names more than one server" }

// ToAllow returns the one server that a person's words mean. It is the server as it is defined, and no more.
func (n Nearby) ToAllow(text string, r *registry.Registry) (Named, error) {
	w, err := n.readToDecide(text, r)
	if err != nil {
		return Named{}, err
	}
	if w.Identity.AdmitsStrangers() {
		return Named{}, fmt.Errorf("%s would allow anybody's server; name a domain or a scope of your own, "+
			"as in 'https://*.corp.example/*' or 'pkg:npm/@acme/*'", w.Identity)
	}
	named := n.resolve(w, r)
	if named == nil {
		var servers []discovery.Server
		for _, found := range partsNamed(w.name, n.Servers(), partOf) {
			servers = append(servers, found.server)
		}
		named = byIdentity(servers)
	}
	return theOne(named, w)
}

// ToDeny returns the one server that a person's words mean, as widely as they may mean it.
// Before that comes the server that the name is allowed for, if the configs now mean another by it.
func (n Nearby) ToDeny(text string, r *registry.Registry) ([]Named, error) {
	w, err := n.readToDecide(text, r)
	if err != nil {
		return nil, err
	}
	named := n.resolve(w, r)
	if named == nil {
		named = n.parts(w.name)
	} else if w.Identity.IsZero() {
		named = n.withAnyArguments(named)
	}
	server, err := theOne(named, w)
	if err != nil {
		return nil, err
	}
	allow, _ := r.Allowed(server.Name)
	isForIt := func(s discovery.Server) bool {
		return allow.Identity.Matches(s.Identity) || allow.Identity == s.Former.Identity
	}
	isAnother := !allow.Identity.IsZero() && allow.Identity != server.Identity && !slices.ContainsFunc(server.Servers, isForIt)
	if w.name != "" && isAnother {
		return []Named{{Name: server.Name, Identity: allow.Identity}, server}, nil
	}
	return []Named{server}, nil
}

func (n Nearby) readToDecide(text string, r *registry.Registry) (words, error) {
	w, err := n.Session.read(text, r.Location)
	if err != nil {
		return words{}, err
	}
	return w, checkTyped(w.Use)
}

// theOne refuses to choose between servers. With none, the words are the name of a connector that is in no config.
func theOne(named []Named, w words) (Named, error) {
	switch {
	case len(named) == 1:
		return named[0], nil
	case len(named) > 1:
		return Named{}, AmbiguousError{Word: w.name, Choice: named}
	case w.isTool:
		return Named{Name: w.name}, nil
	}
	return Named{Name: w.name}, meantOtherwise(w.name)
}

// parts returns each package, host or program that a word names.
func (n Nearby) parts(word string) []Named {
	servers := n.Servers()
	all := partsNamed(word, servers, partOf)
	if all == nil {
		all = partsNamed(word, servers, suspectOf)
	}
	var named []Named
	for _, found := range all {
		at := slices.IndexFunc(named, func(other Named) bool { return other.Identity == found.part })
		if at < 0 {
			at = len(named)
			named = append(named, Named{Identity: found.part})
		}
		named[at].Servers = append(named[at].Servers, found.server)
	}
	return named
}

// withAnyArguments widens servers to their packages or scripts, so that another argument does not escape a denial.
// It leaves alone one that is given a target, or whose package also starts a server of another name.
func (n Nearby) withAnyArguments(named []Named) []Named {
	all := n.Servers()
	var wide []Named
	for _, server := range named {
		program := server.Identity.AnyArguments()
		startsAnother := func(s discovery.Server) bool {
			return s.Name != server.Name && s.Identity != server.Identity && program.Covers(s.Identity)
		}
		if server.Identity.HasOwnCode() && !slices.ContainsFunc(all, startsAnother) {
			server.Identity = program
		}
		if at := slices.IndexFunc(wide, func(other Named) bool { return other.Identity == server.Identity }); at >= 0 {
			wide[at].Servers = slices.Concat(wide[at].Servers, server.Servers)
		} else {
			wide = append(wide, server)
		}
	}
	return wide
}

// Resolve returns every server that a person's words may mean, at least one.
func (n Nearby) Resolve(text string, r *registry.Registry) ([]Named, error) {
	w, err := n.Session.read(text, r.Location)
	if err != nil {
		return nil, err
	}
	return n.anyMeant(w, r), nil
}

func (n Nearby) anyMeant(w words, r *registry.Registry) []Named {
	if named := n.resolve(w, r); named != nil {
		return named
	}
	return append(n.parts(w.name), Named{Name: w.name})
}

// ToLift returns what keeps the server that a person's words mean off a registry's allowlist,
// once for each identity and source. The key of a denial comes before a name in a config.
func (n Nearby) ToLift(text string, r *registry.Registry) ([]registry.Entry, error) {
	w, err := n.Session.read(text, r.Location)
	if err != nil {
		return nil, err
	}
	named := n.anyMeant(w, r)
	if err := refuseWider(named, r); err != nil {
		return nil, err
	}
	key := cmp.Or(w.name, text)
	if keyed := r.Obstacles(key, identity.Identity{}); len(keyed) > 0 && !keyed[0].Identity.IsZero() {
		named = []Named{{Name: key, Identity: keyed[0].Identity}}
	}
	var denials []registry.Entry
	for _, server := range named {
		for _, denial := range r.Obstacles(server.Name, server.Identity) {
			same := func(e registry.Entry) bool {
				return e.Identity == denial.Identity && e.Failed() == denial.Failed() && e.Source == denial.Source && e.API == denial.API
			}
			if !slices.ContainsFunc(denials, same) {
				denials = append(denials, denial)
			}
		}
	}
	return denials, nil
}

// refuseWider keeps the lift of one server from removing a pattern or a host, which would free others too.
func refuseWider(named []Named, r *registry.Registry) error {
	for _, server := range named {
		for _, denial := range r.DenialsOf(server.Identity) {
			isPattern := denial.Identity.IsPattern() && denial.Identity.Family() != server.Identity.Family()
			isAbove := denial.Identity.Kind() == identity.Remote && !server.Identity.Covers(denial.Identity)
			if isPattern || isAbove && !denial.Identity.IsPattern() {
				return fmt.Errorf("%s is denied along with all of %s; `doorman lift %s` lifts all of that",
					server, denial.Identity, escape.Shell(denial.Identity.String()))
			}
		}
	}
	return nil
}

// Blocked returns the servers that a denial of one stops.
func (n Nearby) Blocked(denied Named) []discovery.Server {
	denial := registry.Entry{Key: denied.Name, Identity: denied.Identity}
	if denied.Typed {
		denial.Versions = denied.Versions
		denial.Unpinned = true
	}
	return filter(n.Servers(), func(s discovery.Server) bool { return denial.Stops(s.Subject) })
}

// Admitted returns the servers that an allow of one lets through, and those of the same package or program that it does not.
func (n Nearby) Admitted(allowed Named) (admitted, others []discovery.Server) {
	allow := registry.Entry{Key: allowed.Name, Identity: allowed.Identity, Versions: allowed.Versions, Strict: true}
	judge := n.Session.Judge()
	for _, s := range n.Servers() {
		isAdmitted := allow.Admits(s.Subject, n.Session.Now()).Allowed()
		if !isAdmitted && !allowed.Identity.Base().Matches(s.Identity.Base()) {
			continue
		}
		status := judge.Of(s).Standing.Status
		switch {
		case status == registry.Denied:
		case isAdmitted:
			admitted = append(admitted, s)
		case !allowed.Identity.Matches(s.Identity) && !status.Allowed():
			others = append(others, s)
		}
	}
	return admitted, others
}
