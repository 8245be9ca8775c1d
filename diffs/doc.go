// Package diffs turns grades into a proposal for a registry.
//
// [Propose] is a pure function of a registry, the servers in use and the
// grades, and gives a [Plan]: revocations, approvals, and the reasons why
// everything else stays as it is. The two halves apply separately, so that a
// revocation never waits for an approval. A [Decision] is the same for a person's word.
//
// A proposal that nobody has merged yet is evidence too. [Pending] reads it
// back as grades, which is how a hard fail is remembered until it is merged
// and how an outage withdraws nothing.
//
// The sub-packages do the I/O. Package job runs the commands, delivery puts a
// plan on two branches through git, and pullrequest keeps a pull request for
// each, with a description, on a forge. review is `check`, and team is `pull`.
package diffs
