package hook

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// Timeout is what to give a hook entry. Clients let a call through when its
// hook times out, so the gate gives up, and blocks, well before that.
const Timeout = 10 * time.Second

// Wiring is how the gate goes into a client's settings: JSON files in which "hooks" holds a list for each event.
// With a Plugin, the files are its script instead.
type Wiring struct {
	// Folder is the client's own, in the notation of clients.Locate, if UserFile lies deeper than that.
	Folder string
	// UserFile and SystemFiles are in the notation of clients.Locate. The last of SystemFiles takes precedence.
	UserFile, SystemFiles string
	// ProjectFile is relative to a project, as are the next two. Not every client has them.
	ProjectFile string
	// LocalFile takes precedence over ProjectFile, and is not committed.
	LocalFile string
	// NewerFile is read in place of ProjectFile once it exists.
	NewerFile string

	// Plugin is set in place of Entries and Handler for a client that runs no commands.
	Plugin *Plugin
	// Entries are the hooks to wire, the one for MCP calls first.
	Entries []Entry
	// Handler returns an entry as the settings hold it.
	Handler func(e Entry, command string, isPowerShell bool) Handler
	// Grouped is set when a handler stands in a group that has its matcher: {"matcher": …, "hooks": [handler]}.
	Grouped bool
	// Versioned is set when the client ignores a file without "version": 1.
	Versioned bool
	// BlocksWithoutReason is set when exit code 2 blocks with nothing on stderr.
	BlocksWithoutReason bool

	// Caveat is what a person has to know or do before the client runs a wired hook, or "".
	Caveat string
	// loading is nil for a client that has not been run, or that loads a Plugin.
	loading *loading
	// offSwitch finds a setting that stops the hooks of a scope, given the files that the client loads. It may be nil.
	offSwitch func(m host.Machine, files []SettingsFile, scope clients.Scope) *Setting
}

// Entry is one hook to put in a client's settings.
type Entry struct {
	Event string
	// Matcher chooses the tools, in the client's own syntax. It is "" where the event needs none.
	Matcher string
	// Guard is set on an entry for the client's own tools, which guards
	// doorman's controls. The entry without it gates MCP calls.
	Guard bool
}

// Handler is one hook in a settings file. Each client knows only some of these keys.
type Handler struct {
	Name       string   `json:"name,omitempty"`
	Type       string   `json:"type,omitempty"`
	Command    string   `json:"command"`
	Args       []string `json:"args,omitempty"`
	Shell      string   `json:"shell,omitempty"`
	PowerShell string   `json:"powershell,omitempty"`
	Matcher    string   `json:"matcher,omitempty"`
	Timeout    float64  `json:"timeout,omitzero"`
	TimeoutSec float64  `json:"timeoutSec,omitzero"`
	OnFailure  string   `json:"onFailure,omitempty"`
	FailClosed bool     `json:"failClosed,omitzero"`
	ShowOutput bool     `json:"show_output,omitzero"`
	Async      bool     `json:"async,omitzero"`
}

// GateArgs follow the path of the binary in each of the client's hooks.
func (c *Client) GateArgs() []string { return []string{"gate", "--client", c.ID} }

// HasScope reports whether the gate can be installed at the user or project scope.
func (c *Client) HasScope(scope clients.Scope) bool {
	return scope == clients.User || c.Wiring.ProjectFile != ""
}

// Files returns the files from which the client takes hooks at the user, project or
// system scope, the one that takes precedence first. That is the one to write.
func (c *Client) Files(m host.Machine, scope clients.Scope) []string {
	switch scope {
	case clients.User:
		return Locate(m, c.Wiring.UserFile)
	case clients.Project:
		return c.Wiring.projectFiles(m.Project())
	}
	if c.Wiring.SystemFiles == "" {
		return nil
	}
	files := Locate(m, c.Wiring.SystemFiles)
	slices.Reverse(files)
	return files
}

func (w Wiring) projectFiles(project string) []string {
	if w.ProjectFile == "" {
		return nil
	}
	if newer := filepath.Join(project, w.NewerFile); w.NewerFile != "" && textfile.Exists(newer) {
		return []string{newer}
	}
	committed := filepath.Join(project, w.ProjectFile)
	if w.LocalFile == "" {
		return []string{committed}
	}
	return []string{filepath.Join(project, w.LocalFile), committed}
}

// Present reports whether the client has a folder of its own on the machine.
func (c *Client) Present(m host.Machine) bool {
	if c.Wiring.Folder != "" {
		return textfile.Exists(Locate(m, c.Wiring.Folder)[0])
	}
	return textfile.Exists(filepath.Dir(c.Files(m, clients.User)[0]))
}

// Locate returns the files that a path of package clients means. They need not exist.
func Locate(m host.Machine, place string) []string {
	var files []string
	for _, glob := range clients.Live(m, place) {
		pattern := path.Join(glob.Names...)
		names, _ := fs.Glob(os.DirFS(glob.Dir), pattern)
		// A file may be yet to come, but to Windows a pattern is no name at all.
		if len(names) == 0 && !strings.Contains(pattern, "*") {
			names = []string{pattern}
		}
		for _, name := range names {
			files = append(files, filepath.Join(glob.Dir, name))
		}
	}
	return files
}
