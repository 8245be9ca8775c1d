package clients

import (
	"fmt"
	"path/filepath"
	"strings"
)

// Field is a kind of value in a server's entry. Fields combine with |.
type Field uint8

// The fields. Setting is any other value, such as oauth.clientSecret.
const (
	Command Field = 1 << iota
	Args
	Env
	URL
	Header
	Setting

	usualFields = Command | Args | Env | URL | Header
)

// Expansion is how a client lets a config refer to an environment variable. Any other spelling reaches the server as it is.
type Expansion struct {
	form string
	in   Field
	// Reported is set when only its users say so. That is enough for advice, but not for an edit.
	Reported bool
	// Mangles are the characters that a variable's value cannot hold.
	Mangles string
	// Withholds are the variables that it does not expand.
	Withholds []string
}

// Covers reports whether references are expanded in a field.
func (e Expansion) Covers(field Field) bool { return e.in&field != 0 }

// Reference spells a reference to a variable.
func (e Expansion) Reference(variable string) string { return fmt.Sprintf(e.form, variable) }

// ExpansionIn returns what a client expands in one of its configs. It covers nothing if nothing is known.
func ExpansionIn(client, path string) Expansion {
	const plain, prefixed, braced = "${%s}", "${env:%s}", "{env:%s}"
	file := filepath.Base(path)
	switch client {
	case ClaudeCode, "deep-agents":
		return Expansion{form: plain, in: usualFields}
	case Copilot:
		return Expansion{form: plain, in: usualFields &^ Command, Withholds: []string{"GITHUB_TOKEN"}}
	case Gemini:
		return Expansion{form: plain, in: usualFields | Setting, Mangles: "$"}
	case OpenClaw, "hermes":
		return Expansion{form: plain, in: usualFields | Setting}
	case "factory", "mcporter", "crush":
		return Expansion{form: plain, in: Env | Header}
	case "qwen", "amp", "librechat", "mcphub":
		return Expansion{form: plain, in: usualFields, Reported: true}
	case "kiro": // it also asks its user to approve each variable
		return Expansion{form: plain, in: Env | Header, Reported: true}
	case Cursor:
		return Expansion{form: prefixed, in: usualFields | Setting}
	case VSCode:
		return Expansion{form: prefixed, in: usualFields, Reported: strings.HasSuffix(file, "devcontainer.json")}
	case Windsurf, Devin:
		return Expansion{form: prefixed, in: usualFields}
	case "amazon-q":
		return Expansion{form: prefixed, in: Env | Header}
	case "cline", "roo":
		return Expansion{form: prefixed, in: usualFields, Reported: true}
	case OpenCode: // it puts the value into the file's text, before it parses that
		return Expansion{form: braced, in: usualFields | Setting, Mangles: "\"\\\n\r\t"}
	case "kilo":
		// Its older files, such as mcp_settings.json, are Roo Code's.
		if strings.HasPrefix(file, "mcp") {
			return ExpansionIn("roo", path)
		}
		return Expansion{form: braced, in: usualFields, Reported: true}
	}
	return Expansion{}
}
