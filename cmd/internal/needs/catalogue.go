package needs

import (
	"fmt"
	"slices"

	"github.com/doorman/doorman/poller/scorecard"
)

// Catalogue is the candidates that a user named, and what limits them.
type Catalogue struct {
	offers          []Offer
	named           bool
	notes, problems []string
}

// AddFile adds the candidates in a JSON file.
func (c *Catalogue) AddFile(path string) error {
	offers, err := readCandidates(path)
	c.offers, c.named = append(c.offers, offers...), true
	return err
}

// AddFeed puts a scorecard's feed first, or records why it could not be read.
func (c *Catalogue) AddFeed(audits []scorecard.Audit, err error) {
	if err != nil {
		c.problems = append(c.problems, "the feed could not be read, so its candidates are unknown: "+err.Error())
	} else if len(audits) >= scorecard.FeedLimit {
		c.notes = append(c.notes, fmt.Sprintf("the feed gives only its newest %d servers, so an older candidate may exist", scorecard.FeedLimit))
	}
	c.offers, c.named = slices.Concat(fromFeed(audits), c.offers), true
}
