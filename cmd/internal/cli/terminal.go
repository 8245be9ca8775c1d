package cli

import (
	"io"
	"os"

	"golang.org/x/term"
)

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// colourful reports whether stdout takes colour. The old Windows console, which sets neither variable, does not.
func (a *app) colourful() bool {
	m := a.machine
	return isTerminal(a.stdout) && m.Getenv("NO_COLOR") == "" && m.Getenv("TERM") != "dumb" &&
		(m.OS != "windows" || m.Getenv("WT_SESSION") != "" || m.Getenv("TERM_PROGRAM") != "")
}
