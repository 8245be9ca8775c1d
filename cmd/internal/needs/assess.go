package needs

import (
	"cmp"
	"slices"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
)

// Status is where a need stands.
type Status string

// The statuses. Gap is a claim about a catalogue, so it is made only of one that was read.
const (
	Covered Status = "COVERED"
	Unmet   Status = "UNMET"
	Gap     Status = "GAP"
)

// Verdict is what may be said of a candidate.
type Verdict string

// The verdicts, in the order in which candidates are listed.
const (
	WorthMeasuring   Verdict = "worth-measuring"
	Ungraded         Verdict = "ungraded"
	Blocked          Verdict = "blocked"
	AlreadyInstalled Verdict = "already-installed"
)

func (v Verdict) rank() int {
	return slices.Index([]Verdict{WorthMeasuring, Ungraded, Blocked, AlreadyInstalled}, v)
}

// Need is a capability that the history asks for.
type Need struct {
	ID     string `json:"id"`
	Label  string `json:"label"`
	Status Status `json:"status"`
	Demand
	Covered    bool          `json:"covered"`
	CoveredBy  registry.Text `json:"covered_by"`
	Gap        bool          `json:"gap"`
	Candidates []Candidate   `json:"candidates"`
}

// Candidate is a server whose own words claim a need.
type Candidate struct {
	Name     string            `json:"name"`
	Identity identity.Identity `json:"identity"`
	Verdict  Verdict           `json:"verdict"`
	Band     registry.Band     `json:"grade"`
	Score    *float64          `json:"score"`
	HardFail registry.Reason   `json:"hard_fail"`
	// Why is the reason for a verdict of Blocked.
	Why     string `json:"why,omitempty"`
	Matched string `json:"matched"`
	Source  string `json:"source"`
}

// Supply is what could meet a need.
type Supply struct {
	Installed []discovery.Server
	Offers    []Offer
	// Searched is set when a catalogue was named and all that were named could be read.
	Searched bool
	// Judge says where a server stands in the registries in force.
	Judge func(discovery.Server) registry.Standing
}

// availableIn returns the servers that are switched on and apply in a folder.
func availableIn(dir string, servers []discovery.Server) []discovery.Server {
	return slices.DeleteFunc(slices.Clone(servers), func(s discovery.Server) bool {
		return s.Disabled || !s.AppliesIn(dir)
	})
}

// Assess lists the capabilities that were asked for, the most asked first.
func Assess(tally *Tally, supply Supply) []Need {
	coveredBy, candidates := supply.byCapability()
	var needs []Need
	for i, demand := range tally.demands {
		if demand.Hits == 0 {
			continue
		}
		need := Need{ID: capabilities[i].id, Label: capabilities[i].label, Demand: demand, Status: Unmet}
		switch {
		case coveredBy[i] != "":
			need.Status, need.Covered, need.CoveredBy = Covered, true, registry.Text(coveredBy[i])
		case len(candidates[i]) == 0 && supply.Searched:
			need.Status, need.Gap = Gap, true
		default:
			need.Candidates = ranked(candidates[i])
		}
		needs = append(needs, need)
	}
	slices.SortFunc(needs, func(a, b Need) int { return cmp.Or(b.Hits-a.Hits, cmp.Compare(a.ID, b.ID)) })
	return needs
}

// byCapability files each installed server and each offer under the capabilities that it claims.
func (s Supply) byCapability() (coveredBy [len(capabilities)]string, candidates [len(capabilities)][]Candidate) {
	// A failure in any row holds for every row of that server.
	failures := map[serverKey]Offer{}
	for _, offer := range s.Offers {
		if offer.failed() {
			failures[keyOf(offer.Identity, offer.Name)] = offer
		}
	}
	offers, installed := slices.Clone(s.Offers), map[identity.Identity]bool{}
	denials := map[serverKey]string{}
	for _, server := range s.Installed {
		installed[server.Identity] = !server.Identity.IsZero()
		denial := s.denial(server)
		if _, failed := failures[keyOf(server.Identity, server.Name)]; failed || denial != "" {
			offers = append(offers, Offer{Name: server.Name, Identity: server.Identity, Source: "installed"})
			denials[keyOf(server.Identity, server.Name)] = denial
			continue
		}
		for m := range matches(nameWords(server.Identity, server.Name), true) {
			if !m.offered {
				coveredBy[m.capability] = cmp.Or(coveredBy[m.capability], server.Name)
			}
		}
	}
	for _, offer := range offers {
		if offer.Hidden {
			continue
		}
		evidence := offer
		if failure, ok := failures[keyOf(offer.Identity, offer.Name)]; ok {
			evidence = failure
		}
		denial := cmp.Or(denials[keyOf(offer.Identity, offer.Name)], s.denial(discovery.Server{Subject: identity.Subject{Use: identity.Use{Identity: offer.Identity}}}))
		candidate := judged(evidence, denial, installed[offer.Identity])
		candidate.Name = offer.Name
		for i, term := range offer.claims() {
			if candidate.Matched = term; term != "" {
				candidates[i] = append(candidates[i], candidate)
			}
		}
	}
	return coveredBy, candidates
}

func (s Supply) denial(server discovery.Server) string {
	if standing := s.Judge(server); standing.Status == registry.Denied {
		return "denied in the registry: " + standing.Entry.Reason()
	}
	return ""
}

func judged(o Offer, denial string, installed bool) Candidate {
	c := Candidate{Identity: o.Identity, Band: o.Band, Score: o.Score, HardFail: o.HardFail, Source: o.Source}
	switch {
	case o.HardFail != "":
		c.Verdict, c.Why = Blocked, "hard fail: "+string(o.HardFail)
	case o.failed():
		c.Verdict, c.Why = Blocked, "graded F"
	case denial != "":
		c.Verdict, c.Why = Blocked, denial
	case installed:
		c.Verdict = AlreadyInstalled
	case o.Band.Known():
		c.Verdict = WorthMeasuring
	default:
		c.Verdict = Ungraded
	}
	return c
}

// serverKey tells servers apart by identity, or by name where they have none.
type serverKey struct {
	id   identity.Identity
	name string
}

func keyOf(id identity.Identity, name string) serverKey {
	if id.IsZero() {
		return serverKey{name: name}
	}
	return serverKey{id: id}
}

// ranked sorts by verdict and then score, and keeps one row for each server.
func ranked(candidates []Candidate) []Candidate {
	score := func(c Candidate) float64 { return *cmp.Or(c.Score, new(-1.0)) }
	slices.SortStableFunc(candidates, func(a, b Candidate) int {
		return cmp.Or(a.Verdict.rank()-b.Verdict.rank(), cmp.Compare(score(b), score(a)))
	})
	seen := map[serverKey]bool{}
	return slices.DeleteFunc(candidates, func(c Candidate) bool {
		key := keyOf(c.Identity, c.Name)
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}
