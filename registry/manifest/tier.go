package manifest

import (
	"fmt"
	"slices"
)

// Tier is how much harm one call of a tool could do. Tiers compare with < and >.
type Tier int

// The tiers. The zero Tier is no rating.
const (
	// Low only reads.
	Low Tier = iota + 1
	// Medium creates or changes things, or does not say what it does.
	Medium
	// High deletes, resets, migrates, publishes, sends, overwrites files or reads secrets.
	High
	// Critical runs or schedules arbitrary commands or code, moves money or destroys a whole store.
	Critical
)

var tierNames = [...]string{"", "low", "medium", "high", "critical"}

func (t Tier) String() string { return tierNames[t] }

// MarshalText writes the tier's name.
func (t Tier) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads a tier's name.
func (t *Tier) UnmarshalText(name []byte) error {
	i := slices.Index(tierNames[:], string(name))
	if i < 0 {
		return fmt.Errorf("unknown tier %q: use low, medium, high or critical", name)
	}
	*t = Tier(i)
	return nil
}

// Tier rates the tool by its name, parameters and annotations. Annotations are
// the server's own claim: they never lower what the name shows.
func (t Tool) Tier() Tier { return t.facts().power().tier() }

// Tier is the highest tier of any tool, or zero for an empty list.
func (m Manifest) Tier() Tier {
	var highest Tier
	for _, t := range m.Tools {
		highest = max(highest, t.Tier())
	}
	return highest
}
