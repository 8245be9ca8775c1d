// Package launch works out which server a command line starts. It runs nothing.
//
// A command line is resolved one program at a time, from the outside in. For
//
//	cmd /c npx -y mcp-remote https://wiki.example/mcp
//
// cmd gives way to npx, npx names the package mcp-remote, and that leads to the
// URL, which is the identity. Each program is one of four kinds:
//
//   - A wrapper, such as env or sh -c, only starts another command (wrappers.go, managers.go, shell.go).
//   - A launcher, such as npx, downloads a package and runs it (packages.go, and a file for each ecosystem).
//   - A bridge, such as mcp-remote, relays to another server (bridge.go).
//   - Anything else is a local command, known by its executable and its script (local.go).
//
// Two commands that can run different code must not share an allow. So whatever
// changes the code on the way in, such as another registry, NODE_OPTIONS or a
// second command in a shell line, becomes a qualifier of the identity (qualifiers.go).
// That must not depend on knowing a wrapper, so every argument that is no mere
// setting becomes one too (arguments.go, settings.go).
//
// A denial must follow its server. So every package and server that is met on
// the way is listed in the [Launch], even if it is not the identity, and so is
// whatever an argument or an installed program may be (suspects.go, installed.go).
//
// Any word may be a secret. Resolving marks the words that it recognises, such as
// programs, packages and scripts, as harmless. The command line that is shown has
// only those, and the words whose shape is harmless, such as a flag's name (redact.go).
package launch
