package registry

import (
	"cmp"
	"slices"
)

// An Approval is a person's standing yes to the gate's prompts about one tool.
type Approval struct {
	Tool string `json:"tool"`
	// Reason is the code of the one prompt that it answers, or "" for all.
	Reason string `json:"reason"`
}

func (a Approval) String() string {
	if a.Reason == "" {
		return a.Tool
	}
	return a.Tool + " for " + a.Reason
}

// Approvals are those of an entry, or of all that admit a server.
type Approvals []Approval

// cover reports whether they say yes to all that a does.
func (all Approvals) cover(a Approval) bool {
	return slices.Contains(all, a) || slices.Contains(all, Approval{Tool: a.Tool})
}

// Beyond returns those that say yes to more than others do.
func (all Approvals) Beyond(others Approvals) Approvals {
	return slices.DeleteFunc(slices.Clone(all), others.cover)
}

// With returns them with more, sorted. An approval for one reason replaces the tool's approval for all, and the other way round.
func (all Approvals) With(more Approvals) Approvals {
	kept := slices.DeleteFunc(slices.Clone(all), func(old Approval) bool {
		return slices.ContainsFunc(more, func(a Approval) bool { return a.Tool == old.Tool && (a.Reason == "" || old.Reason == "") })
	})
	return slices.Concat(kept, more).sorted()
}

// common returns what both say yes to.
func (all Approvals) common(others Approvals) Approvals {
	return slices.DeleteFunc(slices.Concat(all, others), func(a Approval) bool { return !all.cover(a) || !others.cover(a) }).sorted()
}

// sorted puts them in the order in which they are stored.
func (all Approvals) sorted() Approvals {
	slices.SortFunc(all, func(a, b Approval) int { return cmp.Or(cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Tool, b.Tool)) })
	return slices.Compact(all)
}

// storedApprovals keeps the narrow ones in a field of their own, so that no reader takes one for an approval of the whole tool.
type storedApprovals struct {
	Tools   []string   `json:"approved_tools,omitempty"`
	Reasons []Approval `json:"approved_reasons,omitempty"`
}

func (s storedApprovals) approvals() Approvals {
	var all Approvals
	for _, tool := range s.Tools {
		all = append(all, Approval{Tool: tool})
	}
	// One whose reason is missing or misspelt must not become an approval for all.
	narrow := slices.DeleteFunc(slices.Clone(s.Reasons), func(a Approval) bool { return a.Reason == "" })
	return append(all, narrow...)
}

func (all Approvals) stored() storedApprovals {
	var s storedApprovals
	for _, a := range all {
		if a.Reason == "" {
			s.Tools = append(s.Tools, a.Tool)
		} else {
			s.Reasons = append(s.Reasons, a)
		}
	}
	return s
}
