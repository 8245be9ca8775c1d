// Package agent reviews an agent's repository with four gates: its prompts, its
// tools, its MCP servers and its recorded evals.
//
// A policy root holds what the repository is held to: profiles that say where
// things are, policies, baselines, review logs and eval suites, in the formats
// of policy-gate-mcp. A Workspace is a repository, a policy root and one profile.
// No path or symlink in either folder can lead out of it.
//
// Every run searches the whole repository for prompts and tools, so that one
// that appears later is seen. The profile names only the main prompt.
//
// Check runs the gates. Approve adds a sign-off, which is an entry in a review log
// that is bound to a digest, and Init writes a repository's first profile.
//
// A gate returns a Result for anything that is wrong with the repository, and an
// error when it cannot run because a file of the policy root is missing or
// invalid. Python is read, never run. The package starts no program: live evals
// need a Runner from the caller, such as that of package live.
package agent
