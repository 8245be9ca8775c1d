package hook

import (
	"path/filepath"
	"strings"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/file/tree"
	"github.com/doorman/doorman/internal/host"
)

// SettingsFile is a file that a client takes hooks or settings from.
type SettingsFile struct {
	Path  string
	Scope clients.Scope
}

// SettingsFiles returns the client's Files of every scope, the one that takes precedence first.
func (c *Client) SettingsFiles(m host.Machine) []SettingsFile {
	files := inScope(clients.System, c.Files(m, clients.System)...)
	if m.Project() != m.Home {
		files = append(files, inScope(clients.Project, c.Files(m, clients.Project)...)...)
	}
	return append(files, inScope(clients.User, c.Files(m, clients.User)...)...)
}

func inScope(scope clients.Scope, paths ...string) []SettingsFile {
	var files []SettingsFile
	for _, path := range paths {
		files = append(files, SettingsFile{Path: path, Scope: scope})
	}
	return files
}

// Parse returns nil for a file that is missing or damaged, from which a client takes no setting.
func (f SettingsFile) Parse() *tree.Node {
	text, _ := textfile.Read(f.Path)
	if filepath.Ext(f.Path) == ".toml" {
		root, _ := tree.TOML(text)
		return root
	}
	root, _ := tree.JSON(text, nil)
	return root
}

// Setting is where a key stands in a file.
type Setting struct {
	Key  string
	Path string
	Line int
}

// OffSwitch returns the setting that keeps the client from running the hooks of a scope, or nil.
func (c *Client) OffSwitch(m host.Machine, scope clients.Scope) *Setting {
	if c.Wiring.offSwitch == nil {
		return nil
	}
	return c.Wiring.offSwitch(m, c.SettingsFiles(m), scope)
}

// SetTo returns a boolean setting if the first file that has it gives it the value, or else nil.
func SetTo(value bool, files []SettingsFile, keys ...string) *Setting {
	for _, f := range files {
		node := f.Parse().Get(keys...)
		if node.Equals(value) {
			return &Setting{Key: strings.Join(keys, "."), Path: f.Path, Line: node.Line}
		}
		if node.Equals(!value) {
			return nil
		}
	}
	return nil
}
