// Package risk rates an inventory: what is wrong with each definition, and
// what an agent could reach through it. It takes plain values and does no I/O.
//
// [Assess] runs every [Rule] and completes the findings with their places,
// fingerprints and waivers. [FleetRater] does the same for the findings that
// other machines recorded.
//
// A rule is one file, named for its id, and one row of the list in rules.go.
// Rules read a server's exact definition, but a finding says only where the
// trouble is and of what kind, never the text itself.
package risk
