// Package shell reads command lines without running them.
//
// [Read] turns shell text into a [Script]: every [Command] that it could run,
// whichever branches are taken, with variables expanded and wrappers such as
// sudo and sh -c taken off. A Command then says which files it names, and
// whether it only reads them. What only a run would tell is [Unknown].
//
// The package opens no file and passes no judgement: that is for package gate.
package shell
