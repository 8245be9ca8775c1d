package identity

import "net/url"

// Words returns what FromCommand was given, or nil for another kind.
func (id Identity) Words() []string {
	if id.kind != Command {
		return nil
	}
	words, _, _ := splitCommand(id.base)
	return words
}

// Qualifiers returns a copy of all the qualifiers.
func (id Identity) Qualifiers() Qualifiers {
	values, _ := url.ParseQuery(id.qualifiers)
	all := Qualifiers{}
	for key := range values {
		all[key] = values.Get(key)
	}
	return all
}
