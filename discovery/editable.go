package discovery

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/file/tree"
	"github.com/doorman/doorman/internal/host"
)

// File is a config on disk, for a caller that edits it.
type File struct {
	// Client is one that reads it: its owner, if that was asked for.
	Client string
	Path   string
	Scope  clients.Scope
	// Project is the folder whose checkout holds the file, or "".
	Project string
	// Syntax is the language that it is written in.
	Syntax clients.Syntax

	m   host.Machine
	src source
}

// FilesOf returns the configs that some clients read in a session in the current folder: the user's first.
func FilesOf(m host.Machine, ids []string) []File {
	// Of a project's configs, only .mcp.json is also read in the home folder.
	inHome := slices.DeleteFunc(sourcesAtTop(m.Home, nil), func(src source) bool { return src.Path != "./.mcp.json" })
	sources := append(knownSources(m, nil), inHome...)
	for _, dir := range ancestors(m, m.Cwd) {
		if _, inProject := host.Within(m.Project(), dir); inProject && dir != m.Home {
			sources = append(sources, sourcesAtTop(dir, nil)...)
		}
	}
	var files []File
	for _, src := range sources {
		readers := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !readsSource(id, src) })
		if len(readers) == 0 {
			continue
		}
		if slices.Contains(readers, src.Client) {
			readers[0] = src.Client
		}
		f := fileOf(m, src)
		f.Client = readers[0]
		files = append(files, f)
	}
	return files
}

// File returns a config that a scan found, to be edited.
func (c Config) File(m host.Machine) File { return fileOf(m, c.source) }

func fileOf(m host.Machine, src source) File {
	return File{Client: src.Client, Path: src.path, Scope: src.Scope, Project: src.project, Syntax: src.syntax(), m: m, src: src}
}

// readsSource knows that some files have other readers than their owner in the atlas.
func readsSource(client string, src source) bool {
	const visualStudio = "visual-studio"
	readers := []string{src.Client}
	switch {
	case src.Path == "./.mcp.json":
		readers = append(readers, clients.VSCode, clients.Copilot, clients.Cursor, clients.Windsurf, visualStudio)
	case src.Path == "./.vscode/mcp.json", src.Path == "./.cursor/mcp.json":
		readers = append(readers, visualStudio)
	case src.Client == clients.Copilot && filepath.Base(src.path) == "mcp-config.json":
		readers = append(readers, clients.VSCode)
	}
	return slices.Contains(readers, client)
}

// Document is a config's text as its client reads it.
type Document struct {
	Root    *tree.Node
	Entries []Entry
	Ignored []Ignored
	// Problem is set when the text, or one of its entries, cannot be read.
	Problem *Problem
}

// Entry is a server, with the values in its config that give its command line. Any of those may be nil.
type Entry struct {
	Server
	// Holder is the object that has Command and Args as members.
	Holder, Command, Args *tree.Node
}

// Parse reads text as the file's content.
func (f File) Parse(text []byte) Document {
	read := func(path string) ([]byte, error) {
		if path == f.Path {
			return text, nil
		}
		return textfile.Read(path)
	}
	opened := (&reader{m: f.m, read: read}).open(f.src)
	if opened == nil {
		return Document{}
	}
	doc := Document{Root: opened.root}
	entries := opened.entries()
	for _, e := range entries {
		if s, ok := opened.server(e); ok {
			doc.Entries = append(doc.Entries, entryOf(s, e.node))
		}
	}
	opened.ignoreMisplaced(entries)
	doc.Ignored = opened.config.Ignored
	doc.Problem = opened.config.Error
	return doc
}

func entryOf(s Server, n *tree.Node) Entry {
	holder := cmp.Or(entryBody(n), n)
	command := holder.First(commandKeys...)
	// Zed's oldest shape is {"command": {"path": …, "args": …}}.
	if path := command.Get("path"); path != nil {
		holder, command = command, path
	}
	return Entry{Server: s, Holder: holder, Command: command, Args: holder.Get("args")}
}
