// Package mcpserver offers doorman's reports to an agent, as MCP tools.
//
// Each tool calls the function behind a command and answers with that command's
// JSON. The caller is a model that may be following a stranger's text, so it gets
// less than a person does: no tool writes, starts a program or picks the trusted
// keys, a path must stay inside the server's folders, and a URL must be public.
//
// Every answer passes through fit, which bounds its size, says what it left
// out, and shows hidden characters as escapes.
package mcpserver
