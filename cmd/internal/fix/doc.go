// Package fix mends what a scan found, by editing the configs: it pins packages, moves secrets out and tightens modes.
//
// [Run] takes one config at a time. It makes at most one edit in each entry, has package configedit
// check them, and goes round again until nothing is left to try. With Write it then saves the secrets,
// backs the config up and replaces it, in that order. [Count] says offline how much Run would mend.
//
// A [Result] holds no secret.
package fix
