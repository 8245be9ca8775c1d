package manifest

import "slices"

// A power is the worst thing that a tool can do. The most alarming comes first.
type power int

const (
	runsCode power = iota
	runsJavaScript
	movesMoney
	destroysStores
	runsQueries
	handlesSecrets
	overwritesFiles
	deletes
	discards
	altersSystems
	schedulesWork
	sends
	markedDestructive
	changes
	reads
)

var powers = [...]struct {
	tier Tier
	does string
}{
	runsCode:          {Critical, "run any code or command"},
	runsJavaScript:    {High, "run any JavaScript in a browser"},
	movesMoney:        {Critical, "move money"},
	destroysStores:    {Critical, "destroy a whole store"},
	runsQueries:       {High, "run any query"},
	handlesSecrets:    {High, "handle secrets"},
	overwritesFiles:   {High, "overwrite files"},
	deletes:           {High, "delete"},
	discards:          {High, "reset or discard data"},
	altersSystems:     {High, "alter schemas, infrastructure or permissions"},
	schedulesWork:     {High, "schedule work that runs unattended"},
	sends:             {High, "send or publish"},
	markedDestructive: {High, "do what it marks as destructive"},
	changes:           {Medium, "create or change things"},
	reads:             {Low, "read"},
}

func (p power) tier() Tier { return powers[p].tier }

func (f facts) power() power {
	switch {
	case f.runsCode():
		return runsCode
	case f.name.onlyReads() && f.name.has(secretNouns...):
		return handlesSecrets
	case f.name.onlyReads() && !f.destructive:
		return reads
	case f.movesMoney():
		return movesMoney
	case f.destroysStore():
		return destroysStores
	case f.name.endsIn("evaluate") && slices.Contains(f.capabilities(), Browser):
		return runsJavaScript
	case f.runsQuery():
		return runsQueries
	case f.name.has(secretNouns...):
		return handlesSecrets
	case f.overwritesFiles():
		return overwritesFiles
	case f.name.has(destroyVerbs...):
		return deletes
	case f.name.discards():
		return discards
	case f.altersSystem():
		return altersSystems
	case f.schedulesWork():
		return schedulesWork
	case f.sends():
		return sends
	case f.destructive:
		return markedDestructive
	case f.readOnly && !f.name.acts():
		return reads
	}
	return changes
}

// Power is one thing that a server can do, and the tools of which it is the worst.
type Power struct {
	// Does completes "it can …" in doorman's own words.
	Does  string   `json:"does"`
	Tier  Tier     `json:"tier"`
	Tools []string `json:"tools"`
}

// Powers returns what the tools can do, the most alarming first. Like a tier, it goes by their names, parameters and annotations.
func (m Manifest) Powers() []Power {
	var tools [len(powers)][]string
	for _, t := range m.Tools {
		p := t.facts().power()
		tools[p] = append(tools[p], t.Name)
	}
	var found []Power
	for p, names := range tools {
		if names != nil {
			found = append(found, Power{Does: powers[p].does, Tier: powers[p].tier, Tools: names})
		}
	}
	return found
}
