package identity

import "slices"

// Use is an identity at the version that a definition pins, if any.
type Use struct {
	// Identity is zero when the definition does not say, as with a URL that is all variable.
	Identity Identity `json:"identity,omitzero"`
	Version  string   `json:"version,omitzero"`
}

// Subject is all that a registry needs to know of a server in order to judge it.
type Subject struct {
	Name string
	// Alias is Name as the client writes it in tool names, such as My_DB for "My DB".
	// It is "" for a client that hands its hook the name as it is.
	Alias string
	// Hyphenless is set when Name is known only from a client that writes a hyphen as an underscore.
	Hyphenless bool
	Use
	// Also is the other code that runs with it: bridges, their targets and extra packages.
	Also []Use
	// Untrusted is set when a project that the user has not trusted defines it.
	Untrusted bool
}

// Names returns each name that a registry may know the server by, its own first.
func (s Subject) Names() []string {
	names := []string{s.Name}
	if s.Hyphenless {
		names = withHyphens(s.Name)
	}
	if s.Alias != "" && s.Alias != s.Name {
		names = append(names, s.Alias)
	}
	return names
}

// withHyphens returns the names that lose their hyphens to become this one: a_b gives a_b and a-b.
func withHyphens(name string) []string {
	const maxNames = 64
	names := []string{name}
	for i := 0; i < len(name) && len(names) < maxNames; i++ {
		if name[i] != '_' {
			continue
		}
		for _, earlier := range names {
			names = append(names, earlier[:i]+"-"+earlier[i+1:])
		}
	}
	return names
}

// Uses returns all the code that runs with the server, itself first.
func (s Subject) Uses() []Use {
	return slices.Concat([]Use{s.Use}, s.Also, s.Identity.Extras())
}
