// Package hook is the gate's front door for clients that run a command before
// each tool call. [Run] reads one payload, finds the live definition of the
// server behind it, asks the engine, and answers in the client's protocol.
//
// For whoever wires and proves the hook, a [Client] gives the entries to put in
// its settings, builds a [Sample] payload, and reads a verdict back from a run.
package hook
