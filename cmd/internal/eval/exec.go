package eval

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/poller/sandbox/localcode"
)

// shellCommand is the adapter for any command. Its exit code is its own affair: only its files decide.
func shellCommand(line string) adapter {
	shell, flag := "sh", "-c"
	if runtime.GOOS == "windows" {
		shell, flag = "cmd", "/c"
	}
	return adapter{program: shell, parse: parseReported, command: func(s setup) command {
		return command{
			args:  []string{flag, line},
			env:   []string{"DOORMAN_MCP_CONFIG=" + filepath.Join(s.home, "mcp.json")},
			files: map[string]string{"mcp.json": encode(object{"mcpServers": s.servers(ownKindOfEntry)})},
		}
	}}
}

// ownKindOfEntry is a command for a local server and a URL for a remote one, since the agent may speak only that.
func ownKindOfEntry(e endpoint) object {
	if e.stdio == nil {
		return httpEntry(e)
	}
	return object{"command": e.stdio[0], "args": e.stdio[1:]}
}

// parseReported reads the last line of the output that reports any usage.
func parseReported(output []byte) (Usage, error) {
	var last Usage
	for u := range events[Usage](output) {
		if u != (Usage{}) {
			last = u
		}
	}
	return last, nil
}

// readShellLine returns the commands of a shell line. Since the line runs in a fresh folder, it also
// returns the line with the paths of its programs and scripts made absolute, as `./agent.sh` or `python3 agent.py` need.
func readShellLine(m host.Machine, line string) (absolute string, commands [][]string, err error) {
	if m.OS == "windows" {
		return line, nil, nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return "", nil, fmt.Errorf("--exec is not a shell line: %w", err)
	}
	for node := range syntax.Preorder(file) {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall || len(call.Args) == 0 {
			continue
		}
		var words []string
		for i, word := range call.Args {
			text := plainText(m, word)
			isProgram := i == 0 && strings.Contains(text, "/")
			isScript := i > 0 && localcode.IsScript(m.Abs(text))
			if (isProgram || isScript) && textfile.Exists(m.Abs(text)) {
				text = m.Abs(text)
				word.Parts = []syntax.WordPart{&syntax.Lit{Value: escape.Shell(text)}}
			}
			words = append(words, text)
		}
		commands = append(commands, words)
	}
	if len(file.Stmts) == 0 {
		return "", nil, errors.New("--exec holds no command")
	}
	var printed strings.Builder
	err = syntax.NewPrinter().Print(&printed, file)
	return printed.String(), commands, err
}

// plainText returns a word without its quotes, or "" if only the running shell can tell what it is.
func plainText(m host.Machine, word *syntax.Word) string {
	text, err := expand.Literal(&expand.Config{Env: expand.ListEnviron("HOME=" + m.Home), NoUnset: true}, word)
	if err != nil {
		return ""
	}
	return text
}

// isShellWord reports a command that needs no program: a built-in one, or a function that the line defines.
func isShellWord(line, word string) bool {
	const builtIn = ". : alias cd command eval exec exit export getopts hash read readonly set shift trap type ulimit umask unset wait"
	return slices.Contains(strings.Fields(builtIn), word) || strings.Contains(line, word+"()")
}
