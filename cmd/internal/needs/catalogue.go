package needs

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller/scorecard"
)

// Catalogue is the candidates that a user named, and what limits them.
type Catalogue struct {
	offers []Offer
	// named is set once a file or a feed was named, whether or not it could be read.
	named bool
	// notes and problems go into the Report.
	notes, problems []string
}

// AddFile adds the candidates in a JSON file.
func (c *Catalogue) AddFile(path string) error {
	offers, err := readCandidates(path)
	c.offers = append(c.offers, offers...)
	c.named = true
	return err
}

// AddFeed puts a scorecard's feed first, or records why it could not be read.
func (c *Catalogue) AddFeed(audits []scorecard.Audit, err error) {
	if err != nil {
		c.problems = append(c.problems, "the feed could not be read, so its candidates are unknown: "+err.Error())
	} else if len(audits) >= scorecard.FeedLimit {
		c.notes = append(c.notes, fmt.Sprintf("the feed gives only its newest %d servers, so an older candidate may exist", scorecard.FeedLimit))
	}
	c.offers = slices.Concat(fromFeed(audits), c.offers)
	c.named = true
}

// fromFeed turns a scorecard's feed into offers.
func fromFeed(audits []scorecard.Audit) []Offer {
	offers := make([]Offer, len(audits))
	for i, audit := range audits {
		offers[i] = row{Audit: audit}.offer("feed")
	}
	return offers
}

// readCandidates reads a JSON array of rows, or an object that has one under "candidates" or "grades".
func readCandidates(file string) ([]Offer, error) {
	text, err := textfile.Read(file)
	if err != nil {
		return nil, err
	}
	var doc struct {
		Candidates []row `json:"candidates"`
		Grades     []row `json:"grades"`
	}
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")) {
		err = json.Unmarshal(text, &doc.Candidates)
	} else {
		err = json.Unmarshal(text, &doc)
	}
	if line := textfile.JSONLine(text, err); line > 0 {
		return nil, fmt.Errorf("%s:%d: %w; docs/needs.md lists the fields", file, line, textfile.JSONCause(err))
	}
	hasList := doc.Candidates != nil || doc.Grades != nil
	if err != nil || !hasList {
		return nil, fmt.Errorf(`%s: no list of servers; write a JSON array, or an object with one under "candidates"`, file)
	}
	var offers []Offer
	for _, r := range slices.Concat(doc.Candidates, doc.Grades) {
		offers = append(offers, r.offer("candidates"))
	}
	return offers, nil
}

// row is a feed's row, a row of `doorman grade --format json`, or one that clembot-doorman's discover wrote.
type row struct {
	scorecard.Audit
	Title       string   `json:"name"`
	Key         string   `json:"id"`
	Identity    string   `json:"identity"`
	Address     string   `json:"url"`
	Endpoint    string   `json:"gradeable_endpoint"`
	Proxy       string   `json:"registry_endpoint"`
	Description string   `json:"description"`
	Tools       []string `json:"tool_names"`
}

func (r row) offer(source string) Offer {
	// A row without a usable address can still match by its name.
	id, _ := identity.Parse(cmp.Or(r.Identity, r.URL, r.Address, r.Endpoint, r.Proxy))
	return Offer{
		Name:        cmp.Or(r.Name, r.Title, r.Key, id.String(), "(unnamed)"),
		ID:          r.Key,
		Identity:    id,
		Description: r.Description,
		Tools:       r.Tools,
		Band:        r.Band,
		Score:       r.Score,
		HardFail:    r.HardFail,
		Source:      source,
		Hidden:      r.Fixture || r.SelfGraded,
	}
}
