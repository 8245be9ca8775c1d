// Package job carries out the commands that work on a registry.
//
// Each is a struct that holds what the person asked for, with a Run method that
// returns what happened: [Poll], [Check], [Allow], [Deny] and [Lift]. A job reads
// the disk, asks the sources and writes the result, and leaves the decisions
// themselves to pure functions in diffs, review and registry. It prints nothing:
// what a person should hear along the way goes to a function that it is given.
package job
