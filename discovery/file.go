package discovery

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/file/tree"
	"github.com/doorman/doorman/internal/host"
)

// A reader opens sources, on disk or in a git tree.
type reader struct {
	m    host.Machine
	read func(path string) ([]byte, error)
	// session is the folder that a client is known to be working in, or "".
	session string
	// wantsProject, if set, says which of the projects in Claude Code's state matter.
	wantsProject func(key string) bool
}

func diskReader(m host.Machine) *reader { return &reader{m: m, read: textfile.Read} }

// A file is a source that has been parsed.
type file struct {
	*reader
	source
	root   *tree.Node
	config Config
	// broken is set when nothing of the file could be read.
	broken bool
	// absent is set when that is because it is not there.
	absent bool
	plugin plugin
	// unwrappedWords counts the words of its servers' command lines, at every step.
	unwrappedWords int
}

// open parses a source. It returns nil for a file that turns out to be no config.
func (r *reader) open(src source) *file {
	config := Config{Path: src.path, Client: src.Client, Scope: src.Scope, Project: src.project, Stray: src.stray, source: src}
	f := &file{reader: r, source: src, config: config}
	f.plugin = f.findPlugin()
	if f.plugin.superseded {
		return nil
	}
	marker := src.Format.Marker
	text, err := r.read(src.path)
	if err != nil {
		// A name that needs a marker is too common to report unread, except in a folder of subagents.
		if marker != "" && src.Scope != clients.Subagent {
			return nil
		}
		f.broken = true
		f.absent = isMissing(err)
		f.fault(0, causeOf(err))
		return f
	}
	if !bytes.Contains(text, []byte(marker)) {
		return nil
	}

	root, fault := f.parse(text)
	if fault == nil && root != nil && !root.Is(tree.Object) {
		fault = &tree.Error{Line: root.Line, Cause: "the top level must be an object of settings"}
	}
	if fault != nil {
		if src.Format.Incidental && !bytes.Contains(bytes.ToLower(text), []byte("mcp")) {
			return nil
		}
		f.broken = true
		f.fault(fault.Line, fault.Cause)
		return f
	}
	// The marker may have been in the Markdown alone.
	if src.Format.Syntax == clients.Frontmatter && root.Get(marker) == nil {
		return nil
	}
	f.root = root
	f.plugin.name = f.pluginName()
	return f
}

func (f *file) parse(text []byte) (*tree.Node, *tree.Error) {
	switch f.syntax() {
	case clients.TOML:
		return tree.TOML(text)
	case clients.Frontmatter:
		return tree.Frontmatter(text, f.Format.Marker)
	case clients.Shell:
		return parseCrushrc(text)
	case clients.YAML:
		return tree.YAML(text)
	case clients.JSON5:
		return tree.JSON5(text, f.partToBuild(text))
	default:
		return f.parseJSON(text)
	}
}

func (f *file) parseJSON(text []byte) (*tree.Node, *tree.Error) {
	root, fault := tree.JSON(text, f.partToBuild(text))
	if fault == nil || !fault.TooManyValues || f.Format.Shape != clients.Table {
		return root, fault
	}
	// Whatever else a client keeps beside its servers must not hide them.
	root, _ = tree.JSON(text, func(path []string) bool { return len(path) > 1 || f.Format.Reads(path[0]) })
	if !slices.ContainsFunc(f.Format.Keys, func(key string) bool { return nodeAt(root, key) != nil }) {
		return nil, fault
	}
	return root, nil
}

// wholeTreeLimit is the size above which only the servers in Claude Code's state are built. That file reaches tens of megabytes.
const wholeTreeLimit = 256 << 10

// partToBuild returns nil for all of the file.
func (f *file) partToBuild(text []byte) tree.Keep {
	// A guessed format has that shape too, but is bare, and may have servers anywhere.
	isClaudeState := f.Format.Shape == clients.ClaudeState && !f.Format.Bare
	if isClaudeState && (f.wantsProject != nil || len(text) > wholeTreeLimit) {
		return f.neededOfState
	}
	return nil
}

// neededOfState keeps mcpServers, and projects.PATH.KEY for each wanted project and each key about MCP.
func (r *reader) neededOfState(path []string) bool {
	if path[0] != "projects" {
		return path[0] == "mcpServers"
	}
	switch len(path) {
	case 2:
		return r.wantsProject == nil || r.wantsProject(path[1])
	case 3:
		return strings.Contains(strings.ToLower(path[2]), "mcp")
	}
	return true
}

// fault records the first thing that is wrong with the file.
func (f *file) fault(line int, cause string) {
	if f.config.Error == nil {
		f.config.Error = &Problem{Path: f.path, Line: line, Cause: cause}
	}
}

// readDetails parses a file that only adds detail to a config. It is nil when that fails.
func (r *reader) readDetails(path ...string) *tree.Node {
	name := filepath.Join(path...)
	text, err := r.read(name)
	if err != nil {
		return nil
	}
	if filepath.Ext(name) == ".yaml" {
		root, _ := tree.YAML(text)
		return root
	}
	root, _ := tree.JSON(text, nil)
	return root
}
