package identity

// FiledUnder returns the keys under which an index must hold id for SoughtUnder to find it.
func (id Identity) FiledUnder() []string {
	family := id.Family()
	switch {
	case id.IsPattern():
		return []string{family, patternsOf(family)}
	case family != id.base:
		return []string{id.base, family}
	}
	return []string{id.base}
}

// SoughtUnder returns the keys that hold every identity that may match or cover
// id, or be matched or covered by it. A team may have thousands of URLs that
// differ only in their token, so only a pattern looks at its whole family.
func (id Identity) SoughtUnder() []string {
	family := id.Family()
	switch {
	case id.IsPattern():
		return []string{family}
	case family != id.base:
		return []string{id.base, patternsOf(family)}
	}
	return []string{id.base}
}

// patternsOf is the key that holds a family's patterns alone.
func patternsOf(family string) string { return "*" + family }
