// Package plugin holds the Claude Code plugin. The folder files is the plugin as
// a marketplace serves it, which finds doorman on PATH; Copy names one binary instead.
package plugin

import (
	"bytes"
	"embed"
	"io/fs"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/internal/text/escape"
)

//go:embed all:files
var files embed.FS

// Name is the plugin's name in any marketplace.
const Name = "doorman"

// The files of the plugin that name the binary.
const (
	HooksFile   = "hooks/hooks.json"
	ServersFile = ".mcp.json"
)

// MarkerFile marks a copy as doorman's own, and keeps its paths out of git.
const MarkerFile = ".gitignore"

const marker = "# Written by `doorman install --plugin` for this machine only."

// IsMarker reports whether text is that of MarkerFile.
func IsMarker(text []byte) bool { return bytes.HasPrefix(text, []byte(marker)) }

// File is one file of a copy. Its name has forward slashes.
type File struct {
	Name string
	Data []byte
}

// Copy returns the plugin for one machine. It leaves out the gate's hook, which is in the settings.
func Copy(binary string) []File {
	all := []File{{Name: MarkerFile, Data: []byte(marker + "\n*\n")}}
	// Reading what was embedded cannot fail.
	_ = fs.WalkDir(files, "files", func(path string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			data, _ := files.ReadFile(path)
			name := strings.TrimPrefix(path, "files/")
			all = append(all, File{Name: name, Data: bind(name, data, binary)})
		}
		return nil
	})
	return all
}

// bind makes a file name the binary by its path.
func bind(name string, data []byte, binary string) []byte {
	quote := func(text string) []byte {
		quoted, _ := jsontext.AppendQuote(nil, text)
		return quoted
	}
	switch name {
	case ServersFile:
		return bytes.Replace(data, []byte(`"command": "doorman"`), append([]byte(`"command": `), quote(binary)...), 1)
	case HooksFile:
		var only struct {
			Hooks struct {
				SessionStart jsontext.Value
			} `json:"hooks"`
		}
		const notice = " notice 2>/dev/null || true"
		data = bytes.Replace(data, quote(Name+notice), quote(escape.Shell(binary)+notice), 1)
		_ = json.Unmarshal(data, &only)
		data, _ = json.Marshal(only, jsontext.WithIndent("  "))
		return append(data, '\n')
	}
	return []byte(strings.NewReplacer(
		"`doorman doctor", "`"+escape.Shell(binary)+" doctor", "`doorman needs", "`"+escape.Shell(binary)+" needs",
	).Replace(string(data)))
}
