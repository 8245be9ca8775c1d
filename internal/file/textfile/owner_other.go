//go:build !unix

package textfile

// KeepOwner does nothing here, where a new file takes its access list from its folder.
func (Staged) KeepOwner() error { return nil }
