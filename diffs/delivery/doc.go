// Package delivery puts the two halves of a plan on two branches, so that a
// revocation never waits for an approval.
//
// A [Job] reads a [Snapshot] of the base and both branches, asks for grades,
// reads again, and hands each [Half] to a [Destination]: the [Local] repository,
// a [Remote] one, or the pull requests that package pullrequest keeps on top of
// a Remote.
//
// A branch is one commit on top of the base, and is rebuilt whenever the plan
// or the base changes. Once a person has committed to it, it is never
// overwritten: revocations go on top of their work, and approvals wait.
package delivery
