package decisionlog

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/doorman/doorman/registry/gate"
)

// History is what a log holds.
type History struct {
	// Records are oldest first.
	Records []Record
	// Damaged counts the lines that are not records.
	Damaged int
	Dropped Dropped
}

// Only returns the records that a filter chooses, and what it could have chosen of those that are gone.
func (h History) Only(f Filter) History {
	h.Records = slices.DeleteFunc(slices.Clone(h.Records), func(r Record) bool { return !f.Matches(r) })
	h.Dropped = h.Dropped.For(f)
	return h
}

// Find returns the latest record with an id, or for "last" the latest of all.
func (h History) Find(id string) (Record, error) {
	for _, r := range slices.Backward(h.Records) {
		if id == "last" || id == r.ID {
			return r, nil
		}
	}
	if gap := h.Dropped.Gap(); gap != "" {
		return Record{}, fmt.Errorf("the log holds no decision %q; %s", id, gap)
	}
	return Record{}, fmt.Errorf("the log holds no decision %q; `doorman log` lists them", id)
}

// Dropped holds the time of the latest record of each sort that is gone. It is zero if none is.
type Dropped struct {
	// Passes are the plain ones, and Others all the rest.
	Passes time.Time `json:"passes,omitzero"`
	Others time.Time `json:"others,omitzero"`
}

// For leaves out what a filter would not have chosen anyway.
func (d Dropped) For(f Filter) Dropped {
	skipsPasses := f.Code != "" || f.Verdict != nil && *f.Verdict != gate.Pass
	if skipsPasses || d.Passes.Before(f.Since) {
		d.Passes = time.Time{}
	}
	if d.Others.Before(f.Since) {
		d.Others = time.Time{}
	}
	return d
}

// Gap says what is missing from an answer, or returns "".
func (d Dropped) Gap() string {
	var gone []string
	if !d.Others.IsZero() {
		gone = append(gone, "decisions up to "+LocalTime(d.Others))
	}
	if d.Passes.After(d.Others) {
		gone = append(gone, "passes up to "+LocalTime(d.Passes))
	}
	if len(gone) == 0 {
		return ""
	}
	return "the log has dropped " + strings.Join(gone, ", and ")
}
