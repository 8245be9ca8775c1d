package identity

// IndexKeys returns the keys under which an index must hold id for LookupKeys to find it.
func (id Identity) IndexKeys() []string {
	family := id.Family()
	switch {
	case id.IsPattern():
		return []string{family, patternsOf(family)}
	case family != id.base:
		return []string{id.base, family}
	}
	return []string{id.base}
}

// LookupKeys returns the keys that hold every identity that may match or cover
// id, or be matched or covered by it. A team may have thousands of URLs that
// differ only in their token, so only a pattern looks at its whole family.
func (id Identity) LookupKeys() []string {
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
