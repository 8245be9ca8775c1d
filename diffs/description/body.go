package description

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
)

// maxBody is in bytes. It leaves room for a person's edit, which adds CRs, under GitHub's 65,536 characters.
const maxBody = 62000

// A body is doorman's from the line that holds startMark to the end of its memo.
// A row has its change's ID: after rowMark if it is proposed, after outMark if it is left out, and after askMark if it waits for a tick.
const (
	startMark = "<!-- doorman -->"
	memoMark  = "<!-- doorman:memo "
	rowMark   = "<!-- doorman:row "
	outMark   = "<!-- doorman:out "
	askMark   = "<!-- doorman:ask "
	endMark   = " -->"
)

var (
	checkboxPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[-*+] \[([ xX]?)\] +(\S+)`) })
	idPattern       = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(" + rowMark + "|" + outMark + "|" + askMark + ")([0-9a-f]+)" + endMark)
	})
)

// Body is a pull request's description as people have left it. The zero value is that of a new one.
type Body struct {
	Memo Memo
	// Proposed are the IDs of the approvals that it lists as proposed.
	Proposed []string
	// Unticked are the IDs beside the empty boxes, and Restored those beside a ticked one among the rows that are not proposed.
	Unticked, Restored []string
	// waiting are those beside a box that has been empty from the start, which is nobody's objection.
	waiting []string
	// UntickedKeys are the keys beside empty boxes that people wrote themselves.
	UntickedKeys []string

	// above and below are people's own text, and page is doorman's, which lies between.
	above, page, below string
	memoText           string
}

// Parse reads a description, however people have edited it.
func Parse(text string) Body {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	var b Body
	b.split(text)
	for line := range strings.Lines(text) {
		b.readCheckbox(line)
	}
	return b
}

// split finds the memo, and tells doorman's page from the text around it.
func (b *Body) split(text string) {
	if at := strings.LastIndex(text, memoMark); at >= 0 {
		if memo, below, ok := strings.Cut(text[at+len(memoMark):], endMark); ok {
			// A memo that a person has damaged is written again.
			_ = json.Unmarshal([]byte(memo), &b.Memo)
			b.memoText, b.below = memo, below
			text = strings.TrimSuffix(text, below)
		}
	}
	mark := strings.Index(text, startMark)
	switch {
	case mark >= 0:
		start := strings.LastIndexByte(text[:mark], '\n') + 1
		b.above, b.page = text[:start], text[start:]
	case b.Memo.Plan != "" || idPattern().MatchString(text):
		// A person has deleted the heading.
		b.page = text
	default:
		b.above = text
	}
}

func (b *Body) readCheckbox(line string) {
	box := checkboxPattern().FindStringSubmatch(line)
	if box == nil {
		return
	}
	ticked := strings.TrimSpace(box[1]) != ""
	marked := idPattern().FindStringSubmatch(line)
	if marked == nil {
		if !ticked {
			b.UntickedKeys = append(b.UntickedKeys, strings.Trim(box[2], "*`,"))
		}
		return
	}
	mark, id := marked[1], marked[2]
	if mark == rowMark {
		b.Proposed = append(b.Proposed, id)
	}
	switch {
	case !ticked && mark == askMark:
		b.waiting = append(b.waiting, id)
	case !ticked:
		b.Unticked = append(b.Unticked, id)
	case mark != rowMark:
		b.Restored = append(b.Restored, id)
	}
}

// EverUnticked returns the IDs that have been unticked here, whether or not they still have a row.
func (b Body) EverUnticked() []string { return slices.Concat(b.Memo.Dropped, b.Unticked) }

// With returns the description with p in the place of doorman's part, and whether that part has changed.
func (b Body) With(p Page) (text string, changed bool) {
	text = b.around(p.render)
	return text, Parse(text).page != b.page
}

// around puts a page between people's own texts.
func (b Body) around(render func(room int) string) string {
	above := clipOwnText(strings.TrimRight(b.above, "\n"))
	if above != "" {
		above += "\n\n"
	}
	below := clipOwnText(b.below)
	return above + render(maxBody-len(above)-len(below)) + below
}

// clipOwnText lets people's text above the page, and that below it, take a tenth of a body each.
// A mark that has strayed into it is spoilt, or the next run would look for the page or its memo there.
func clipOwnText(text string) string {
	text = strings.ToValidUTF8(text[:min(len(text), maxBody/10)], "")
	return strings.NewReplacer(startMark, "<!-- -->", memoMark, "<!-- memo ").Replace(text)
}
