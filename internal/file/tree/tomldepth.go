package tree

// TOMLDepth refuses TOML that is nested past the limit. It must run before the
// library, which on such text takes quadratic time or overflows the stack.
func TOMLDepth(text []byte) *Error {
	o := outliner{text: text, line: 1, root: &outline{line: 1}}
	o.document()
	return o.err
}
