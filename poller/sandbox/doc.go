// Package sandbox runs untrusted code with no network and none of the user's files
// or variables, and reports what it did with decoy credentials and which hosts it tried.
// For `doorman eval` a box can be online, and can write to folders that were made for it.
//
// [Open] finds bubblewrap and proves that it works. A [Box] holds one server's files,
// and runs its commands in turn.
//
// Each box has a warden: doorman itself, started again as the first process of new
// user, mount, network and process namespaces. The warden lays out the box's files
// on one tmpfs, answers its lookups, watches its decoys and enforces its limits.
// It starts each command under bubblewrap, which hides the warden and the host and
// drops every privilege. The warden exits when its line to doorman closes, and the
// kernel then ends the box's processes and frees its files.
//
//	doorman ── warden ── bwrap ── command
package sandbox
