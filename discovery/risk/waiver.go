package risk

import (
	"fmt"
	"slices"
	"time"

	"github.com/doorman/doorman/internal/config"
)

// Waiver is why a finding is accepted, and until when.
type Waiver struct {
	Reason  string     `json:"reason"`
	Expires config.Day `json:"expires,omitzero"`
}

// CheckWaivers refuses a waiver that could never apply.
func CheckWaivers(list []config.Waiver) error {
	rules := Rules()
	for _, w := range list {
		i := slices.IndexFunc(rules, func(r Rule) bool { return r.ID == w.Rule })
		switch {
		case i < 0:
			return fmt.Errorf("[[waive]] names the rule %q, which does not exist; docs/rules.md lists the rules", w.Rule)
		case rules[i].unwaivable:
			return fmt.Errorf("[[waive]] cannot waive %s: remove the server, or change the registry", w.Rule)
		}
	}
	return nil
}

// A waiverKey's subject is the family of an identity, or the path of a config.
type waiverKey struct{ rule, subject string }

type waivers struct {
	byKey map[waiverKey][]config.Waiver
	now   time.Time
}

func indexWaivers(opts Options) waivers {
	index := waivers{byKey: map[waiverKey][]config.Waiver{}, now: opts.Now}
	for _, w := range opts.Waivers {
		key := waiverKey{w.Rule, w.Identity.Family()}
		if w.Config != "" {
			key.subject = opts.Machine.Abs(w.Config)
		}
		index.byKey[key] = append(index.byKey[key], w)
	}
	return index
}

// apply waives f if a waiver names one of the servers that it is about or,
// when it has no identity, its file. A lapsed waiver is mentioned instead.
func (ws waivers) apply(f *Finding, servers []*server) {
	if len(ws.byKey) == 0 {
		return
	}
	var matching []config.Waiver
	if f.Identity.IsZero() {
		matching = slices.Clone(ws.byKey[waiverKey{f.Rule, f.Path}])
	}
	for _, s := range servers {
		for _, w := range ws.byKey[waiverKey{f.Rule, s.Identity.Family()}] {
			if w.Identity.Matches(s.Identity) {
				matching = append(matching, w)
			}
		}
	}
	for _, w := range matching {
		if !w.Expires.Over(ws.now) {
			f.Waiver = &Waiver{Reason: w.Reason, Expires: w.Expires}
			return
		}
	}
	if len(matching) > 0 {
		f.Message += fmt.Sprintf(" (its waiver ended on %s)", matching[0].Expires)
	}
}
