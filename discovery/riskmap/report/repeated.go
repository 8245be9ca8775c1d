package report

import (
	"slices"

	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/discovery/riskmap"
)

// A repeated finding stands for others like it.
type repeated struct {
	risk.Finding
	More []risk.Finding
}

// mixed reports whether some of the others are about another server.
func (f repeated) mixed() bool {
	return slices.ContainsFunc(f.More, func(other risk.Finding) bool { return other.Identity != f.Identity })
}

// sharesFix reports whether the others are mended in the same way. Each client has its own way to name a variable.
func (f repeated) sharesFix() bool {
	return !slices.ContainsFunc(f.More, func(other risk.Finding) bool { return other.Fix != f.Fix })
}

// collapse keeps the first finding for each key, in order.
func collapse(findings []risk.Finding, key func(risk.Finding) string) []repeated {
	var kept []repeated
	index := map[string]int{}
	for _, f := range findings {
		k := key(f)
		if at, seen := index[k]; seen {
			kept[at].More = append(kept[at].More, f)
		} else {
			index[k] = len(kept)
			kept = append(kept, repeated{Finding: f})
		}
	}
	return kept
}

// distinctFindings says once what is the same in several places, and is mended in the same way there.
func distinctFindings(findings []risk.Finding) []repeated {
	return collapse(findings, func(f risk.Finding) string { return findingLabel(f) + f.Message + f.Fix })
}

// fixFirst picks the worst finding of each of the few worst rules.
func fixFirst(m riskmap.Map) []repeated {
	const few = 5
	urgent := slices.DeleteFunc(m.Findings(), func(f risk.Finding) bool { return f.Weight() < risk.Medium })
	first := collapse(urgent, func(f risk.Finding) string { return f.Rule })
	return first[:min(len(first), few)]
}
