// Package wrap puts a client's stdio servers behind `doorman proxy`, and takes them out again.
//
// A server's command moves, as it is written, into its arguments:
//
//	"command": "npx", "args": ["-y", "notes"]
//	"command": "/usr/bin/doorman", "args": ["proxy", "--installed", "--name", "notes", "--", "npx", "-y", "notes"]
//
// So the config itself holds all that undoes the edit, and nothing is stored elsewhere.
package wrap
