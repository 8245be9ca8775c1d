// Package fleet gathers the servers of many machines without a server to run.
//
// On each machine, [Take] makes an [Inventory] that says what runs there and
// nothing of whose it is. [Read] merges a folder of them, and the result gives
// a risk map ([Merged.Map]) or the servers for a poll ([Merged.Servers]).
//
// The files come from other people's machines, so nothing in them is believed without a check.
package fleet
