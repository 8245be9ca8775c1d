package cli

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/doorman/doorman/internal/text/escape"
)

// isTerminal takes a stream in either direction.
func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// ask puts a question on stderr, and returns the next of the answers on stdin, in lower case.
func (a *app) ask(answers *bufio.Scanner, question string) (answer string, answered bool) {
	fmt.Fprint(a.stderr, escape.Line(question), " ")
	answered = answers.Scan()
	if !answered || !isTerminal(a.stdin) {
		fmt.Fprintln(a.stderr)
	}
	return strings.ToLower(strings.TrimSpace(answers.Text())), answered
}

func isYes(answer string) bool { return answer == "y" || answer == "yes" }

// colourful reports whether stdout takes colour. The old Windows console, which sets neither variable, does not.
func (a *app) colourful() bool {
	m := a.machine
	return isTerminal(a.stdout) && m.Getenv("NO_COLOR") == "" && m.Getenv("TERM") != "dumb" &&
		(m.OS != "windows" || m.Getenv("WT_SESSION") != "" || m.Getenv("TERM_PROGRAM") != "")
}
