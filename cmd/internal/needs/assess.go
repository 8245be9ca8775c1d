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

// The statuses. Gap says that no candidate exists, so it needs a catalogue that was read in full.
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

// Assess lists the capabilities that were asked for, the most asked first.
func Assess(tally *Tally, supply Supply) []Need {
	coveredBy, candidates := supply.byCapability()
	var needs []Need
	for i, demand := range tally.demands {
		if demand.Hits == 0 {
			continue
		}
		need := Need{ID: capabilities[i].id, Label: capabilities[i].label, Demand: demand}
		switch {
		case coveredBy[i] != "":
			need.Status = Covered
			need.Covered = true
			need.CoveredBy = registry.Text(coveredBy[i])
		case len(candidates[i]) == 0 && supply.Searched:
			need.Status = Gap
			need.Gap = true
		default:
			need.Status = Unmet
			need.Candidates = ranked(candidates[i])
		}
		needs = append(needs, need)
	}
	slices.SortFunc(needs, func(a, b Need) int { return cmp.Or(cmp.Compare(b.Hits, a.Hits), cmp.Compare(a.ID, b.ID)) })
	return needs
}

// serverFacts is what holds for every offer of a server, whichever offer or config showed it.
type serverFacts struct {
	// failures holds an offer that was graded F or hard-failed.
	failures map[serverKey]Offer
	// denials holds why an installed server is denied.
	denials   map[serverKey]string
	installed map[identity.Identity]bool
}

// byCapability returns, for each capability, the first installed server that covers it and the candidates that claim it.
func (s Supply) byCapability() (coveredBy perCapability[string], candidates perCapability[[]Candidate]) {
	facts := serverFacts{failures: map[serverKey]Offer{}, denials: map[serverKey]string{}, installed: map[identity.Identity]bool{}}
	for _, offer := range s.Offers {
		if offer.failed() {
			facts.failures[offer.key()] = offer
		}
	}
	offers := slices.Clone(s.Offers)
	for _, server := range s.Installed {
		if !server.Identity.IsZero() {
			facts.installed[server.Identity] = true
		}
		key := keyOf(server.Identity, server.Name)
		_, failed := facts.failures[key]
		denial := s.denial(server)
		if failed || denial != "" {
			// It covers nothing, and is listed as a blocked candidate so that the report says why.
			offers = append(offers, Offer{Name: server.Name, Identity: server.Identity, Source: "installed"})
			facts.denials[key] = denial
			continue
		}
		for m := range inNames(server.Identity, server.Name) {
			if !m.candidatesOnly {
				coveredBy[m.capability] = cmp.Or(coveredBy[m.capability], server.Name)
			}
		}
	}
	for _, offer := range offers {
		if offer.Hidden {
			continue
		}
		candidate := s.candidate(offer, facts)
		for i, term := range offer.claims() {
			if term != "" {
				candidate.Matched = term
				candidates[i] = append(candidates[i], candidate)
			}
		}
	}
	return coveredBy, candidates
}

// denial says why a server is denied, or "" if it is not.
func (s Supply) denial(server discovery.Server) string {
	if standing := s.Judge(server); standing.Status == registry.Denied {
		return "denied in the registry: " + standing.Entry.Reason()
	}
	return ""
}

// candidate gives an offer its verdict. If any offer of the same server failed, that one's grade is shown.
func (s Supply) candidate(offer Offer, facts serverFacts) Candidate {
	graded := offer
	if failure, ok := facts.failures[offer.key()]; ok {
		graded = failure
	}
	// An offer's name is its maker's, not a name in a config, so only its identity is judged.
	unnamed := discovery.Server{Subject: identity.Subject{Use: identity.Use{Identity: offer.Identity}}}
	denial := cmp.Or(facts.denials[offer.key()], s.denial(unnamed))
	c := Candidate{
		Name:     offer.Name,
		Identity: graded.Identity,
		Band:     graded.Band,
		Score:    graded.Score,
		HardFail: graded.HardFail,
		Source:   graded.Source,
	}
	switch {
	case graded.HardFail != "":
		c.Verdict, c.Why = Blocked, "hard fail: "+string(graded.HardFail)
	case graded.failed():
		c.Verdict, c.Why = Blocked, "graded F"
	case denial != "":
		c.Verdict, c.Why = Blocked, denial
	case facts.installed[offer.Identity]:
		c.Verdict = AlreadyInstalled
	case graded.Band.Known():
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
	score := func(c Candidate) float64 {
		if c.Score == nil {
			return -1
		}
		return *c.Score
	}
	slices.SortStableFunc(candidates, func(a, b Candidate) int {
		return cmp.Or(cmp.Compare(a.Verdict.rank(), b.Verdict.rank()), cmp.Compare(score(b), score(a)))
	})
	seen := map[serverKey]bool{}
	return slices.DeleteFunc(candidates, func(c Candidate) bool {
		key := keyOf(c.Identity, c.Name)
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}
