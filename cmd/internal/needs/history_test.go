package needs

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"

	"github.com/doorman/doorman/internal/test/testenv"
)

func typed(session, text string) string {
	quoted, _ := json.Marshal(text)
	return fmt.Sprintf(`{"type":"user","sessionId":%q,"message":{"role":"user","content":%s}}`+"\n", session, quoted)
}

func read(t testing.TB, transcripts ...string) *Tally {
	t.Helper()
	dir := t.TempDir()
	for i, text := range transcripts {
		testenv.WriteFile(t, filepath.Join(dir, fmt.Sprint(i, ".jsonl")), text)
	}
	testenv.WriteFile(t, filepath.Join(dir, "subagents", "a.jsonl"), typed("sub", "a subagent asks for figma"))
	tally, err := ReadHistory(dir)
	if err != nil {
		t.Fatal(err)
	}
	return tally
}

func summary(tally *Tally) string {
	text := fmt.Sprint(tally.Prompts, " prompts")
	for _, need := range Assess(tally, Supply{}) {
		text += fmt.Sprintf(", %s %d/%d", need.ID, need.Hits, need.Sessions)
	}
	return text
}

func TestOnlyTypedPromptsCount(t *testing.T) {
	const ask = `"message":{"content":"please open a pull request"}`
	for _, line := range []string{
		`{"type":"assistant","role":"user",` + ask + `}`,
		`{"type":"user",` + ask + `,"toolUseResult":{}}`,
		`{"type":"user","isSidechain":true,` + ask + `}`,
		`{"type":"user","isMeta":true,` + ask + `}`,
		`{"type":"user","isCompactSummary":true,` + ask + `}`,
		`{"type":"user","isVisibleInTranscriptOnly":true,` + ask + `}`,
		`{"type":"user","message":{"content":[{"type":"tool_result","content":"open a pull request"}]}}`,
		`{"type":"user"}`,
		typed("s", "use github"),
		typed("s", "用github部署"),
		typed("s", "# /review the pull request"),
		typed("s", "<system-reminder>github is set up</system-reminder>"),
		typed("s", "<local-command-stdout>github</local-command-stdout>"),
		typed("s", "<command-name>github</command-name>"),
		typed("s", "Caveat: The messages below mention github"),
		typed("s", "tool_use_id 7 came from github"),
		typed("s", "[Request interrupted by user]"),
	} {
		if tally := read(t, line); tally.Prompts != 0 || tally.BadLines != 0 {
			t.Errorf("%s: %+v", line, tally)
		}
	}
}

func TestCounting(t *testing.T) {
	long := strings.Repeat("é", repeatLength)
	tally := read(t,
		typed("a", "open a pull request on github")+typed("a", `why is "toolUseResult": set in the PR`)+typed("a", long+" stripe"),
		typed("b", "open a pull request on github")+typed("b", long+" figma")+
			`{"type":"user","isMeta":false,"message":{"content":[{"type":"image"},{"type":"text","text":"merge the"},{"type":"text","text":"pr now"}]}}`)
	if got, want := summary(tally), "4 prompts, code-host 3/2, payments 1/1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTranscriptsAsSaved(t *testing.T) {
	clean := typed("a", "deploy it to vercel") + typed("a", "read the docs for café")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n\r\n"), utf16, strings.TrimSpace(clean)} {
		if got := summary(read(t, text)); got != "2 prompts, cloud-deploy 1/1, docs-lookup 1/1" {
			t.Errorf("%q: %s", text, got)
		}
	}
}

func TestABadLineSpoilsOnlyItself(t *testing.T) {
	oversized := `{"type":"user","message":{"content":[` + strings.Repeat(`{"type":"image"},`, maxLine/16) + "{}]}}\n"
	tally := read(t, "\n"+`{"type":"user","message":{"content":"cut off`+"\n"+oversized+typed("a", "deploy it to vercel"))
	if summary(tally) != "1 prompts, cloud-deploy 1/1" || tally.BadLines != 2 || !strings.HasSuffix(tally.FirstBadLine, "0.jsonl:2") {
		t.Errorf("%+v", tally)
	}
}

func TestLongStringsKeepBothEnds(t *testing.T) {
	for _, filler := range []string{`word `, `\\`, `\"`, `\\\"`, `\u00e9`, `\ud83d\ude00`, `é\n`} {
		for shift := range 6 {
			paste := strings.Repeat(" ", shift) + strings.Repeat(filler, 9*keptEnd/len(filler))
			line := `{"message":{"content":"ask sentry ` + paste + ` then stripe"},"type":"user"}` + "\n"
			if got := summary(read(t, line)); got != "1 prompts, observability 1/1, payments 1/1" {
				t.Fatalf("%s shifted by %d: %s", filler, shift, got)
			}
		}
	}
}

type endless byte

func (b endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(b)
	}
	return len(p), nil
}

func TestAHugeImageCostsNoMemory(t *testing.T) {
	lines := newLineReader()
	lines.reset(io.MultiReader(
		strings.NewReader(`{"type":"user","message":{"content":[{"type":"image","source":{"data":"`), io.LimitReader(endless('A'), 64<<20),
		strings.NewReader(`"}},{"type":"text","text":"match the mockup"}]}}`+"\n")))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	line, _ := lines.next()
	p, err := promptIn(line)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; p.text != "match the mockup" || used > 3*maxLine {
		t.Errorf("got %q, %v, in %d bytes", p.text, err, used)
	}
}

func TestRecentIsBounded(t *testing.T) {
	var set recentSet
	for i := range 2*recentSize + 10 {
		if set.add("kept", -1) != (i == 0) || !set.add("new", i) {
			t.Fatalf("wrong at %d", i)
		}
	}
	if size := len(set.young) + len(set.old); size > 2*recentSize {
		t.Errorf("%d members", size)
	}
}

func TestFindHistory(t *testing.T) {
	if got := folderName("C:\\my_app\\cafe\u0301 😀.v2"); got != "C--my-app-caf-----v2" {
		t.Errorf("got %s", got)
	}
	m := testenv.Machine(t)
	m.Env["CLAUDE_CONFIG_DIR"] = t.TempDir()
	short, long := t.TempDir(), filepath.Join(m.Home, strings.Repeat("deep/", 50))
	for project, name := range map[string]string{short: folderName(short), long: folderName(long)[:maxFolderName] + "-1x2y3z"} {
		want := filepath.Join(m.Env["CLAUDE_CONFIG_DIR"], "projects", name)
		if _, found := findHistory(m, project); found {
			t.Errorf("%s has no history yet", project)
		}
		if err := os.MkdirAll(want, 0o755); err != nil {
			t.Fatal(err)
		}
		if got, found := findHistory(m, filepath.Join(m.Home, "other"), project); got != want || !found {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func BenchmarkReadHistory(b *testing.B) {
	var text strings.Builder
	result := `{"type":"user","message":{"content":[{"type":"tool_result","content":"` + strings.Repeat(`a line of output\n`, 200) + `"}]},"toolUseResult":{}}` + "\n"
	for i := range 500 {
		text.WriteString(typed("s", fmt.Sprint("find out why step ", i, " fails in a real browser, then open a pull request")) + strings.Repeat(result, 15))
	}
	path := filepath.Join(b.TempDir(), "s.jsonl")
	testenv.WriteFile(b, path, text.String())
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		if tally, err := ReadHistory(path); err != nil || tally.Prompts != 500 {
			b.Fatal(tally, err)
		}
	}
}
