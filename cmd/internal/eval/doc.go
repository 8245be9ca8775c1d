// Package eval measures whether a server helps the user's own agent with a task.
//
// [Eval.Run] grades the server, and then has the agent do the task in two arms that take turns: the
// baseline with no MCP server, and the candidate with this one. Each run has a fresh folder, which
// is all that the agent's box and the server's box share. The two talk only through doorman:
//
//	model API ── forwarder ── agent ── relay ── server
//
// The forwarder holds the model's key, so that the agent has only a stand-in to give away.
// The relay counts the calls that reach the server. The verdict is a pure function of the runs.
//
// An adapter is a command line and a parser, in a file named for its agent.
package eval
