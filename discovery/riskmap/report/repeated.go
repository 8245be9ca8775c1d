package report

import (
	"slices"

	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/discovery/riskmap"
)

// A repeated finding stands for others like it.
type repeated struct {
	risk.Finding
	// More are the others' fingerprints.
	More []string
	// Mixed is set when some are about another server.
	Mixed bool
}

// collapse keeps the first finding for each key, in order.
func collapse(findings []risk.Finding, key func(risk.Finding) string) []repeated {
	var kept []repeated
	index := map[string]int{}
	for _, f := range findings {
		k := key(f)
		if at, seen := index[k]; seen {
			kept[at].More = append(kept[at].More, f.Fingerprint)
			kept[at].Mixed = kept[at].Mixed || f.Identity != kept[at].Identity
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
