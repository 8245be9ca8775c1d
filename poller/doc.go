// Package poller asks sources about servers.
//
// A [Source] is given the [Target] servers and answers with a [Grade] for each
// one that it has something to say about. A grade is evidence only: package
// diffs turns it into a proposal. A server that could not be graded gets a
// Grade that says why; a source that could not be asked returns an error,
// along with whatever it had learnt by then.
//
// Each source is a sub-package, whose [Kind] says how it is built from the
// settings and how it clears a failure. Package sources lists the kinds.
package poller
