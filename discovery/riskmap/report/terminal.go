package report

import (
	"strings"

	"github.com/doorman/doorman/discovery/dossier"
	"github.com/doorman/doorman/registry"

	"github.com/clipperhouse/displaywidth"

	"github.com/doorman/doorman/discovery/risk"
)

// The terminal report is a column of labels beside a column of wrapped text.
const (
	columns    = 80
	labelWidth = len("  critical  ")
)

// A style is the parameters of an SGR sequence. The sixteen basic colours
// follow the user's theme, so they read on light and dark alike.
type style string

const (
	plain style = ""
	bold  style = "1"
	faint style = "2"

	boldRed style = "1;31"
	red     style = "31"
	green   style = "32"
	yellow  style = "33"
	cyan    style = "36"
)

func severityStyle(s risk.Severity) style {
	switch s {
	case risk.Critical:
		return boldRed
	case risk.High:
		return red
	case risk.Medium:
		return yellow
	case risk.Low, risk.Info:
		return cyan
	default:
		return green
	}
}

func trustStyle(t registry.Trust) style {
	switch t {
	case registry.TrustDenied:
		return boldRed
	case registry.TrustUnknown:
		return yellow
	default:
		return green
	}
}

func verdictStyle(v dossier.Verdict) style {
	switch v {
	case dossier.Block:
		return red
	case dossier.Warn:
		return yellow
	default:
		return green
	}
}

// A span is text in one style. It is escaped as it is written.
type span struct {
	style style
	text  string
}

type terminal struct {
	*strings.Builder
	colour bool
}

func (t terminal) paint(s style, text string) {
	if t.colour && s != plain && text != "" {
		text = "\x1b[" + string(s) + "m" + text + "\x1b[m"
	}
	t.WriteString(text)
}

func (t terminal) heading(title string) {
	t.WriteByte('\n')
	t.wrap(0, 0, span{bold, title})
}

// row writes a label, and beside it the spans.
func (t terminal) row(label span, spans ...span) {
	t.WriteString("  ")
	t.paint(label.style, label.text)
	t.WriteString(strings.Repeat(" ", labelWidth-2-len(label.text)))
	t.wrap(labelWidth, labelWidth, spans...)
}

// item writes spans under a row, with a short lead such as "fix".
func (t terminal) item(lead span, spans ...span) {
	const leadWidth = len("critical  ")
	t.WriteString(strings.Repeat(" ", labelWidth))
	t.paint(lead.style, lead.text)
	t.WriteString(strings.Repeat(" ", leadWidth-len(lead.text)))
	t.wrap(labelWidth+leadWidth, labelWidth+leadWidth, spans...)
}

// wrap continues a line that has reached column at, and ends it. It breaks
// only at spaces if it can, so that a path or a package name can be copied.
func (t terminal) wrap(at, indent int, spans ...span) {
	gap := 0 // the spaces that are due before the next piece
	for _, s := range spans {
		for i, word := range strings.Split(visible(s.text), " ") {
			if i > 0 {
				gap++
			}
			for word != "" {
				piece := fit(word, columns-indent)
				width := displaywidth.String(piece)
				if at+gap+width > columns {
					t.WriteByte('\n')
					at = 0
					gap = indent
				}
				t.WriteString(strings.Repeat(" ", gap))
				t.paint(s.style, piece)
				at += gap + width
				gap = 0
				word = word[len(piece):]
				if word != "" { // the rest of it starts a new line
					at = columns
				}
			}
		}
	}
	t.WriteByte('\n')
}

// fit returns as much of word as goes in a line, ending at a slash if there is one.
func fit(word string, width int) string {
	if len(word) <= width {
		return word
	}
	piece := displaywidth.TruncateString(word, width, "")
	if slash := strings.LastIndexAny(piece, "/?&"); len(piece) < len(word) && slash > len(piece)/2 {
		return piece[:slash+1]
	}
	return piece
}
