//go:build unix

package schedules

import (
	"encoding/xml"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/test/testenv"
)

var newYear = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

// awkward holds what a shell, cron, systemd or XML would each take for syntax.
const awkward = `100% "it's" $HOME \% \\ %h; <é&> #`

var expressions = []string{"17 3 * * *", "*/15 * * * *", "0 2,14 1,15 * mon-fri", "@monthly", "5 4 */2 jan-mar 7"}

// awkwardJob has a program that prints its arguments, and returns what it should print.
func awkwardJob(t *testing.T, expression, folder string) (Job, []string) {
	job := testJob(t, expression, "")
	job.Dir = filepath.Join(t.TempDir(), folder)
	job.Binary = writeProgram(t, filepath.Join(job.Dir, "doorman"), `printf '%s\n' "$0" "$@"`)
	job.Commands = []Command{{"poll", "--owner", awkward}}
	words, err := job.commandLine("--quiet")
	if err != nil {
		t.Fatal(err)
	}
	return job, words
}

func filesOf(t *testing.T, s Scheduler, job Job) []File {
	t.Helper()
	files, err := s.Files(job, newYear)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func TestCrontabAcceptsTheLine(t *testing.T) {
	crontab := testenv.Program(t, "crontab")
	for _, expression := range expressions {
		job, _ := awkwardJob(t, expression, awkward)
		path := filepath.Join(t.TempDir(), "table")
		testenv.WriteFile(t, path, filesOf(t, Crontab{}, job)[0].Content)
		// -n only checks the syntax.
		if out := output(t, exec.Command(crontab, "-n", path)); !strings.Contains(out, "successfully checked") {
			t.Errorf("%s: %s", expression, out)
		}
	}
}

func TestPathsSurviveCronAndTheShell(t *testing.T) {
	job, want := awkwardJob(t, "17 3 * * *", awkward)
	command, ok := strings.CutPrefix(filesOf(t, Crontab{}, job)[0].Content, "17 3 * * * ")
	if !ok || strings.Count(command, "%") != strings.Count(command, `\%`) {
		t.Fatalf("cron would misread %s", command)
	}
	for name, unescape := range map[string]*strings.Replacer{
		"cronie": strings.NewReplacer(`\\`, `\\`, `\%`, "%"),
		"Debian": strings.NewReplacer(`\\`, `\`, `\%`, "%"),
	} {
		if got := output(t, exec.Command("sh", "-c", unescape.Replace(command))); got != strings.Join(want, "\n")+"\n" {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestCronTimes(t *testing.T) {
	for _, c := range []struct{ expression, zone, want string }{
		{"17 3 * * *", "UTC", "17 3 * * * /bin/true schedule run --once --quiet --name"},
		{"@weekly", "", "0 0 * * 0 "},
		{"0 2 1,2,3,9 * mon-fri", "", "0 2 1-3,9 * 1-5 "},
		{"17 3 * * *", "Asia/Kolkata", "47 * * * * /bin/true schedule run --once --quiet --if-due "},
	} {
		if got := filesOf(t, Crontab{}, testJob(t, c.expression, c.zone))[0].Content; !strings.HasPrefix(got, c.want) {
			t.Errorf("%s in %s: got %s", c.expression, c.zone, got)
		}
	}
}

func TestWhatAJobFileCannotCarryIsRefused(t *testing.T) {
	m := host.Machine{OS: "windows", Env: map[string]string{"Temp": `C:\Temp`}}
	for _, c := range []struct {
		scheduler             Scheduler
		expression, dir, want string
	}{
		{Crontab{}, "@daily", "/a\n* * * * * sh", "line break"},
		{Systemd{}, "@daily", "/a\nExecStartPre=sh", "line break"},
		{Crontab{}, "@daily", strings.Repeat("/long", 200), "cron takes 998"},
		{Launchd{}, "@every 1h", "/", "five cron fields"},
		{TaskScheduler{m}, "@daily", `C:\50%\%TEMP%`, "would replace %TEMP%"},
	} {
		job := testJob(t, c.expression, "")
		job.Dir = c.dir
		if _, err := c.scheduler.Files(job, newYear); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%T: got %v, want %q", c.scheduler, err, c.want)
		}
	}
}

func TestSystemdReadsTheUnitsAsMeant(t *testing.T) {
	analyze := testenv.Program(t, "systemd-analyze")
	for _, folder := range []string{"100% plain", awkward} {
		job, want := awkwardJob(t, "0 2,14 1,15 * mon-fri", folder)
		files := filesOf(t, Systemd{testenv.Machine(t)}, job)
		if err := writeFiles(files); err != nil {
			t.Fatal(err)
		}
		if out := output(t, exec.Command(analyze, "verify", files[0].Path, files[1].Path)); strings.Contains(out, "doorman") {
			t.Errorf("verify: %s", out)
		}
		// At this level verify dumps the command line as systemd parsed it, in shell quotes, before $$ becomes $.
		dump := exec.Command(analyze, "verify", files[0].Path)
		dump.Env = append(os.Environ(), "SYSTEMD_LOG_LEVEL=debug")
		line := regexp.MustCompile(`Command Line: (.*schedule run.*)`).FindStringSubmatch(output(t, dump))
		if line == nil {
			t.Fatal("no command line in the dump")
		}
		got := output(t, exec.Command("sh", "-c", strings.ReplaceAll(line[1], `\$\$`, `\$`)))
		if want = slices.DeleteFunc(want, func(word string) bool { return word == "--quiet" }); got != strings.Join(want, "\n")+"\n" {
			t.Errorf("got\n%s", got)
		}
	}
}

func TestSystemdFiresWhenTheCalendarDoes(t *testing.T) {
	analyze := testenv.Program(t, "systemd-analyze")
	from := time.Date(2027, 3, 20, 12, 0, 0, 0, time.UTC) // Helsinki skips 03:17 on the 28th
	for _, expression := range expressions {
		job := testJob(t, expression, "Europe/Helsinki")
		files := filesOf(t, Systemd{}, job)
		args := []string{"calendar", "--iterations=12", "--base-time=" + from.Format(time.DateTime)}
		for _, event := range regexp.MustCompile(`OnCalendar=(.*)`).FindAllStringSubmatch(files[1].Content, -1) {
			args = append(args, event[1])
		}
		cmd := exec.Command(analyze, args...)
		cmd.Env = append(os.Environ(), "TZ=UTC")
		fires := regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d`).FindAllString(output(t, cmd), -1)
		slices.Sort(fires)
		fires = slices.Compact(fires)
		ifDue := strings.Contains(files[0].Content, "--if-due")
		for i, at := 0, from; i < 10; i++ {
			at = job.When.Next(at)
			if want := at.UTC().Format(time.DateTime); !slices.Contains(fires, want) || !ifDue && fires[i] != want {
				t.Fatalf("%s: systemd fires at %q, not %s", expression, fires, want)
			}
		}
	}
}

func TestPythonReadsThePropertyList(t *testing.T) {
	const script = `import plistlib, sys
agent = plistlib.loads(sys.stdin.buffer.read())
print(agent["StartCalendarInterval"], *agent["ProgramArguments"], sep="\n")`
	for expression, want := range map[string]string{
		"17 3 * * *": "[{'Hour': 3, 'Minute': 17}]",
		"* * * * *":  "[{}]",
		"0 * 1 2 0":  "[{'Day': 1, 'Minute': 0, 'Month': 2}, {'Minute': 0, 'Month': 2, 'Weekday': 0}]",
	} {
		job, words := awkwardJob(t, expression, awkward)
		python := exec.Command(testenv.Program(t, "python3"), "-X", "utf8", "-c", script)
		python.Stdin = strings.NewReader(filesOf(t, Launchd{}, job)[0].Content)
		if got := output(t, python); got != want+"\n"+strings.Join(words, "\n")+"\n" {
			t.Errorf("%s: got\n%s", expression, got)
		}
	}
}

func TestTaskXML(t *testing.T) {
	for expression, want := range map[string]string{
		"17 3 * * *":       "[{2027-01-01T03:17:00  {}}]",
		"0 2,14 * * 0,5":   "[{2027-01-01T02:00:00  {<Sunday/><Friday/>}} {2027-01-01T14:00:00  {<Sunday/><Friday/>}}]",
		"10,25,55 * * * *": "[{2027-01-01T00:10:00 PT15M {}}] if due",
		"17 3 1 * *":       "[{2027-01-01T00:17:00 PT60M {}}] if due",
	} {
		job := testJob(t, expression, "")
		job.Binary, job.Dir, job.Commands = `C:\Zoë & Co\doorman.exe`, `C:\100% mine\`, []Command{{"pull", `a\"b`}}
		var task struct {
			Triggers []struct {
				Start  string `xml:"StartBoundary"`
				Repeat string `xml:"Repetition>Interval"`
				Days   struct {
					Names string `xml:",innerxml"`
				} `xml:"ScheduleByWeek>DaysOfWeek"`
			} `xml:"Triggers>CalendarTrigger"`
			Command   string `xml:"Actions>Exec>Command"`
			Arguments string `xml:"Actions>Exec>Arguments"`
		}
		if err := xml.Unmarshal([]byte(filesOf(t, TaskScheduler{}, job)[0].Content), &task); err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprint(task.Triggers)
		if strings.Contains(task.Arguments, "--if-due") {
			got += " if due"
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
		if task.Command != `"`+job.Binary+`"` || !strings.HasSuffix(task.Arguments, `--dir "C:\100% mine\\" -- pull "a\\\"b"`) {
			t.Errorf("runs %s %s", task.Command, task.Arguments)
		}
	}
}
