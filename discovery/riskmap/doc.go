// Package riskmap joins an inventory, the registries and the rules into a [Map],
// the one value that every report renders. Its JSON form is docs/scan.schema.json,
// and is also what the MCP server's scan tool answers.
//
// [Scan] finds this machine's servers and maps them, [Build] maps an inventory
// that the caller has, and package fleet maps the inventories of many machines.
// A map has one row for each definition; [Map.Groups] gathers the rows by identity.
package riskmap
