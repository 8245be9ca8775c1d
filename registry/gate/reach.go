package gate

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/wordlist"
	"github.com/doorman/doorman/registry/manifest"
)

// reach is what an action would run and which files it names.
type reach struct {
	script
	// paths are absolute, with forward slashes.
	paths []string
	// writes is set when the tool may change what paths name.
	writes bool
	// removes is set when it may delete or move them, and so a folder with all that it holds.
	removes bool
	// credential is set when an argument is named as one, and holds one.
	credential bool
	// crowded is set when there are too many mentions to judge, and all else is empty.
	crowded bool
}

// Limits on the memory and time of one call. Each path is spelt in full, with its folder.
const (
	maxMentions    = 1_000_000
	maxFolderBytes = 128 << 20
)

const (
	shellWords wordlist.List = " shell bash sh zsh powershell pwsh terminal ssh process tmux "
	runWords   wordlist.List = " run exec execute eval spawn send start launch "
	// quotingWords mark a tool that stores or studies a command without running it.
	quotingWords wordlist.List = " explain check validate lint parse analyze analyse search find lookup describe get list read" +
		" issue ticket comment note snippet memory remember docs history suggest save "
)

// mentions is the arguments of an action that name files or commands.
type mentions struct {
	dirs, paths, lines []string
	// argvs are commands that are already split into words.
	argvs               [][]string
	credential, crowded bool
}

// mentionsIn sorts an action's arguments by their roles. tool is the words of its tool's name.
func mentionsIn(a Action, tool []string) (m mentions) {
	runs := a.Kind == Shell || a.Kind == MCP && (!quotingWords.HasAny(tool) || runWords.HasAny(tool))
	isShell := runs && (a.Kind == Shell || shellWords.HasAny(tool) || shellWords.Has(strings.ToLower(a.Server.Name)))
	patches := a.Kind == Edit && slices.Contains(tool, "patch")
	var (
		args []string
		// r is the role of the member being read, and words is how many commands it has given.
		reading = member{at: -1}
		r       role
		words   int
	)
	known := roles{}
	for holder, value := range a.Arguments.values(false) {
		if len(m.paths)+len(m.lines)+len(args)+len(known) > maxMentions {
			return mentions{crowded: true}
		}
		if holder.at != reading.at {
			if reading, r, words = holder, unnamed, 0; mayHaveRole(holder.name) {
				r = known.of(holder.name)
			}
		}
		switch {
		case r == workingDir:
			m.dirs, m.paths = append(m.dirs, value.text()), append(m.paths, value.text())
		case r == commandLine && runs, r == typedText && isShell:
			// An array is either one command's words or several commands.
			m.lines = append(m.lines, value.text())
			if words++; words == 2 {
				m.argvs = append(m.argvs, nil)
			}
			if words >= 2 {
				m.argvs[len(m.argvs)-1] = m.lines[len(m.lines)-words:]
			}
		case r == commandArgs && runs:
			args = append(args, value.text())
		case r == pathName, r == unnamed && a.Kind == MCP && looksLikePath(value) && known.of(holder.name) == unnamed:
			if name := value.text(); len(m.paths) == 0 || m.paths[len(m.paths)-1] != name {
				m.paths = append(m.paths, name)
			}
		case r == credential:
			m.credential = m.credential || len(value) < maxPath && isCredential(value.text())
		case patches:
			m.paths = append(m.paths, patchedFiles(value.text())...)
		}
	}
	if len(args) > 0 && len(m.lines) == 1 && len(m.lines[0]) <= maxScript {
		m.argvs = append(m.argvs, append(strings.Fields(m.lines[0]), args...))
	}
	return m
}

// crowding blocks, or padding would hide a path from the rules that do.
func crowding(r reach) []Reason {
	if !r.crowded {
		return nil
	}
	return []Reason{Because(PayloadUnreadable, "the arguments name more than the limit of 1,000,000 paths and commands, or 128 MiB of full paths").WithFix("Split the call into smaller ones.")}
}

func (p Places) reachOf(a Action) reach {
	tool := wordsOf(a.Tool)
	m, dir := mentionsIn(a, tool), p.absolute("", a.Dir)
	if len(m.dirs) > 0 {
		dir = p.absolute(dir, m.dirs[0])
	}
	if m.crowded || len(m.paths) > maxFolderBytes/(len(dir)+1) {
		return reach{crowded: true}
	}
	windows := p.Machine.OS == "windows" || strings.Contains(strings.ToLower(a.Tool), "powershell")
	r := reach{script: p.readScript(dir, m.lines, m.argvs, windows), removes: wordlist.List(" delete remove rm move rename ").HasAny(tool), credential: m.credential}
	r.paths = m.paths[:0]
	for _, value := range m.paths {
		if file, ok := fileOf(value); ok {
			r.paths = append(r.paths, p.absolute(dir, file))
		}
	}
	// A remote server's paths are not this machine's, and a shell's only say where it starts.
	local := a.Server.Identity.Kind() != identity.Remote || a.Server.Identity.Loopback()
	gitReads := len(tool) > 1 && tool[0] == "git" && gitReaders.Has(tool[1])
	r.writes = len(r.paths) > 0 && !gitReads && (a.Kind == Edit || a.Kind == MCP && a.Tool != "" && local && manifest.Tool{Name: a.Tool}.Tier() != manifest.Low)
	return r
}

// maxPath is the length past which Linux and macOS open no path.
const maxPath = 4096

// fileOf returns the path that a value names, if it can name one.
func fileOf(value string) (string, bool) {
	// Servers tidy a path before they open it, so padding does not put one past the limit.
	if value == "" || len(value) > maxPath && len(path.Clean(value)) > maxPath || strings.Contains(value, "\n") {
		return "", false
	}
	if !strings.HasPrefix(value, "file:") {
		return value, !strings.Contains(value, "://")
	}
	address, err := url.Parse(value)
	if err != nil {
		return strings.TrimPrefix(value, "file:"), true
	}
	return address.Path, true
}

// patchedFiles returns the files that a patch names, in Codex's format or as a unified diff.
func patchedFiles(patch string) []string {
	var files []string
	for line := range strings.Lines(patch) {
		for _, header := range []string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:", "+++ b/", "--- a/"} {
			if file, ok := strings.CutPrefix(strings.TrimSpace(line), header); ok {
				files = append(files, strings.TrimSpace(file))
			}
		}
	}
	return files
}
