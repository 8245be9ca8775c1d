package discovery

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/file/tree"
	"github.com/doorman/doorman/internal/host"
)

// A source is a file to read, and the place that it was found in.
type source struct {
	clients.Place
	path string
	// project is the checkout that holds it, or "".
	project string
	// pluginRoot is the folder of the plugin whose manifest named it, or "".
	pluginRoot string
}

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
	// unwrapped counts the words of its servers' command lines, at every step.
	unwrapped int
}

// wholeTreeLimit is the size above which only the servers in Claude Code's state are built.
const wholeTreeLimit = 256 << 10

// open parses a source. It returns nil for a file that turns out to be no config.
func (r *reader) open(src source) *file {
	f := &file{reader: r, source: src, config: Config{Path: src.path, Client: src.Client, Scope: src.Scope, Project: src.project}}
	if f.plugin = f.findPlugin(); f.plugin.superseded {
		return nil
	}
	text, err := r.read(src.path)
	if marker := src.Format.Marker; marker != "" && !bytes.Contains(text, []byte(marker)) && (err == nil || src.Scope != clients.Subagent) {
		return nil
	}
	if err != nil {
		f.broken, f.absent = true, missing(err)
		f.fault(0, cause(err))
		return f
	}
	root, fault := f.parse(text)
	if fault == nil && root != nil && !root.Is(tree.Object) {
		fault = &tree.Error{Line: root.Line, Cause: "the top level must be an object of settings"}
	}
	switch {
	case fault != nil && src.Format.Incidental && !bytes.Contains(bytes.ToLower(text), []byte("mcp")):
		return nil
	case fault != nil:
		f.broken = true
		f.fault(fault.Line, fault.Cause)
	case src.Format.Syntax == clients.Frontmatter && root.Get(src.Format.Marker) == nil:
		return nil
	default:
		f.root = root
		f.plugin.name = f.pluginName()
	}
	return f
}

func (f *file) parse(text []byte) (*tree.Node, *tree.Error) {
	var keep tree.Keep
	if f.Format.Shape == clients.ClaudeState && !f.Format.Bare && (f.wantsProject != nil || len(text) > wholeTreeLimit) {
		keep = f.neededOfState
	}
	switch syntax := f.Format.Syntax; {
	case syntax == clients.TOML:
		return tree.TOML(text)
	case syntax == clients.Frontmatter:
		return tree.Frontmatter(text, f.Format.Marker)
	case syntax == clients.Shell:
		return parseCrushrc(text)
	case syntax == clients.YAML || slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(f.path)):
		return tree.YAML(text)
	case syntax == clients.JSON5:
		return tree.JSON5(text, keep)
	}
	root, fault := tree.JSON(text, keep)
	if fault == nil || !fault.Crowded || f.Format.Shape != clients.Table {
		return root, fault
	}
	// Whatever else a client keeps beside its servers must not hide them.
	root, _ = tree.JSON(text, func(path []string) bool { return len(path) > 1 || f.Format.Reads(path[0]) })
	if !slices.ContainsFunc(f.Format.Keys, func(key string) bool { return at(root, key) != nil }) {
		return nil, fault
	}
	return root, nil
}

// neededOfState keeps the servers of Claude Code's state, which reaches tens of megabytes.
func (r *reader) neededOfState(path []string) bool {
	switch {
	case path[0] != "projects":
		return path[0] == "mcpServers"
	case len(path) == 2:
		return r.wantsProject == nil || r.wantsProject(path[1])
	}
	return len(path) != 3 || strings.Contains(strings.ToLower(path[2]), "mcp")
}

// fault records the first thing that is wrong with the file.
func (f *file) fault(line int, cause string) {
	if f.config.Error == nil {
		f.config.Error = &Problem{Path: f.path, Line: line, Cause: cause}
	}
}

// cause returns an error's text without the path that a Problem already has.
func cause(err error) string {
	if errors.Is(err, fs.ErrNotExist) {
		return "it is a link to something that does not exist"
	}
	return textfile.Cause(err).Error()
}

// at follows a slash-separated key path.
func at(n *tree.Node, path string) *tree.Node { return n.Get(strings.Split(path, "/")...) }

// beside parses a file that only adds detail to a config. It is nil when that fails.
func (r *reader) beside(path ...string) *tree.Node {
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
