package cli_test

import (
	"regexp"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/doorman/doorman/internal/test/testenv"
)

func init() { scriptCommands["guide"] = guideCommand }

// A guide is a page of the manual that a script works through.
type guide struct {
	// blocks are the console blocks and the quotations that are still to come.
	blocks []string
	// forward turns the page's addresses into the script's, and back does the opposite.
	forward, back []string
}

var guides sync.Map

// guideCommand holds a page to what the program does. In the page, … stands for any text, or alone for any lines.
//
//	guide open PAGE
//	guide as SHOWN REAL   where the page has SHOWN, the script has REAL
//	guide run             runs each $ line of the next block, and compares what it prints
//	guide quote           demands that the next block quotes the last command's stdout
//	guide close           demands that no block is left
func guideCommand(ts *testscript.TestScript, _ bool, args []string) {
	stored, _ := guides.LoadOrStore(ts, &guide{})
	switch g := stored.(*guide); args[0] {
	case "open":
		block := regexp.MustCompile("(?ms)^```console\n.*?^```\n|(?-s)(?:^>.*\n)+")
		g.blocks = block.FindAllString(ts.ReadFile(testenv.Repo(args[1])), -1)
	case "as":
		g.forward = append(g.forward, args[1], args[2])
		g.back = append(g.back, args[2], args[1])
	case "run":
		g.run(ts, g.next(ts, "```console\n"))
	case "quote":
		quoted := regexp.MustCompile(`(?m)^> ?`).ReplaceAllString(">"+g.next(ts, ">"), "")
		visible := regexp.MustCompile(` *<!--.*?-->`).ReplaceAllString(ts.ReadFile("stdout"), "")
		g.compare(ts, "…\n"+quoted+"…\n", visible)
	case "close":
		if len(g.blocks) > 0 {
			ts.Fatalf("nothing has checked:\n%s", g.blocks[0])
		}
	default:
		ts.Fatalf("unknown guide command %q", args[0])
	}
}

func (g *guide) next(ts *testscript.TestScript, start string) string {
	if len(g.blocks) == 0 || !strings.HasPrefix(g.blocks[0], start) {
		ts.Fatalf("the page's next block does not start with %q", start)
	}
	block := g.blocks[0]
	g.blocks = g.blocks[1:]
	return strings.TrimSuffix(strings.TrimPrefix(block, start), "```\n")
}

func (g *guide) run(ts *testscript.TestScript, block string) {
	for _, step := range regexp.MustCompile(`(?m)^\$ `).Split(block, -1)[1:] {
		line, want, _ := strings.Cut(step, "\n")
		if dir, ok := strings.CutPrefix(line, "cd "); ok {
			ts.Check(ts.Chdir(strings.Replace(dir, "~", ts.Getenv("HOME"), 1)))
			continue
		}
		// What it prints tells whether it has failed.
		_ = ts.Exec("sh", "-c", "exec 2>&1; "+strings.NewReplacer(g.forward...).Replace(line))
		g.compare(ts, want, ts.ReadFile("stdout"))
	}
}

func (g *guide) compare(ts *testscript.TestScript, want, got string) {
	got = strings.NewReplacer(g.back...).Replace(got)
	pattern := strings.ReplaceAll(regexp.QuoteMeta(steady(want)), "…", ".*")
	pattern = regexp.MustCompile(`(?m)^\.\*\n`).ReplaceAllString(pattern, `(?:.*\n)*`)
	if !regexp.MustCompile(`\A` + pattern + `\z`).MatchString(steady(got)) {
		ts.Fatalf("the page has\n%s\nand the program prints\n%s", want, got)
	}
}

// steady takes out what differs from run to run: times, ids and digests. It also drops the blanks at the ends of lines.
func steady(text string) string {
	text = regexp.MustCompile(`\d{4}-\d\d-\d\d(T\d{6}-\d+)?|\d\d:\d\d(:\d\d)?|\b[0-9a-f]{7,}\b`).ReplaceAllString(text, "N")
	return regexp.MustCompile(`(?m) +$`).ReplaceAllString(text, "")
}
