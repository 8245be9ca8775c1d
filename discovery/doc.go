// Package discovery turns what is on disk into an [Inventory] of MCP servers.
// It only reads: it writes nothing, starts nothing and uses no network.
//
// Package clients says where each client keeps its configs and how they are
// shaped. From there a config goes through four stages:
//
//   - A source is a path, with the client and the format that it has there.
//     The known locations (sources.go) and one walk of the disk (walk.go) yield them.
//   - A file is a source that has been parsed into a tree that knows its lines (file.go).
//   - An entry is one named item in a file's table of servers (entries.go).
//   - A [Server] is an entry whose fields have been read (fields.go), and whose
//     command or URL package launch has resolved to an identity (server.go).
//
// A scan collects every source that it can find (scan.go, collect.go). [Lookup]
// reads only those of one client, in that client's order, to find a called server.
//
// Everything printable in an Inventory is redacted as it is built. The exact
// text of a server is in its [Definition], whose values cannot be printed.
package discovery
