package clients

import (
	"path"
	"slices"
	"strings"
)

// Stray returns the format to try on a file that no client loads, or nil when its slash-separated
// path gives no reason to open it. A walk calls this for every file, so it is quick to say no.
func Stray(file string) *Format {
	original, isCopy := originalOf(file)
	if isCopy {
		if p, span := Match(original, true); span > 0 && p.Format.Marker == "" && p.Format.Keys != nil {
			return p.Format
		}
	}
	syntax, isData := SyntaxOf(original)
	if !isData {
		return nil
	}
	dir, name := path.Split(original)
	name = strings.ToLower(name)
	namedForServers := strings.Contains(name, "mcp") || strings.Contains(name, "claude_desktop")
	// The other files in a client's folder include its logins, which a scan has no call to open.
	namedForSettings := strings.Contains(name, "config") || strings.Contains(name, "settings") || strings.Contains(name, "servers")
	mayHoldServers := namedForServers || namedForSettings && isClientFolder(path.Base(dir))
	// A registry's tool lists and an agent's review logs have such names too, and can be many or long.
	isDoormans := syntax == JSON && path.Base(dir) == "manifests" || strings.Contains(dir, ".agent-policy/")
	if !mayHoldServers || isDoormans {
		return nil
	}
	format := Guess(syntax)
	format.Shape = Table
	format.Keys = slices.DeleteFunc(format.Keys, func(key string) bool { return key == "extensions" || key == "plugins" })
	format.Bare = strings.TrimPrefix(name, ".") == "mcp.json"
	return format
}

// SyntaxOf returns the syntax that a file's extension stands for. Without one that does, it is JSON.
func SyntaxOf(file string) (syntax Syntax, known bool) {
	switch path.Ext(file) {
	case ".json", ".jsonc":
		return JSON, true
	case ".json5":
		return JSON5, true
	case ".toml":
		return TOML, true
	case ".yaml", ".yml":
		return YAML, true
	}
	return JSON, false
}

// originalOf returns mcp.json for mcp.json.bak, and for the other names that people and editors give a copy.
func originalOf(file string) (original string, isCopy bool) {
	switch ending := path.Ext(file); ending {
	case ".bak", ".backup", ".old", ".orig", ".save", ".disabled", ".example", ".sample", ".template", ".dist", ".local":
		return strings.TrimSuffix(file, ending), true
	}
	return strings.CutSuffix(file, "~")
}

func isClientFolder(name string) bool {
	switch name {
	case ".windsurf", ".codeium", ".cline", ".copilot", ".goose":
		return true
	}
	return name != "" && name[0] == '.' && slices.ContainsFunc(ProjectPatterns(), func(p Pattern) bool { return p.Names[0] == name })
}
