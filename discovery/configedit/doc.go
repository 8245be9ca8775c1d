// Package configedit changes a client's config in place, in JSON, TOML or YAML, and keeps every other byte.
//
// An [Edit] is a few [Splice] values and a statement of what they are meant to change.
// [Config.Apply] keeps an edit only if the file, parsed again, differs in just that.
// [Replace] then writes the file, unless a running client has written it since it was read.
package configedit
