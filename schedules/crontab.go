package schedules

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/doorman/doorman/internal/calendar"
	"github.com/doorman/doorman/internal/text/escape"
)

// Crontab is the user's crontab. A job is one line of it, tagged by a closing comment.
type Crontab struct{}

// maxCronCommand is the longest command that Debian's cron accepts, and others cut short without a word.
const maxCronCommand = 998

// Files returns the job's line. It sets no CRON_TZ, which most crons ignore and the others apply to every later line.
func (Crontab) Files(job Job, now time.Time) ([]File, error) {
	fields, words, err := onLocalClock(job, now, func(calendar.Fields) bool { return true })
	if err != nil {
		return nil, err
	}
	command := escape.Join(words, cronWord) + cronTag(job.Name)
	if len(command) > maxCronCommand {
		return nil, fmt.Errorf("the job's command has %d characters and cron takes %d; use shorter paths, or `doorman schedule systemd`",
			len(command), maxCronCommand)
	}
	return []File{{Content: cronExpression(fields) + " " + command + "\n"}}, nil
}

func cronTag(name Name) string { return " # " + name.label() }

// cronWord quotes for the shell and then for cron, which ends a command at a bare %.
// Crons differ on a doubled backslash, so empty quotes keep any two apart.
func cronWord(word string) string {
	var quoted strings.Builder
	var previous rune
	for _, r := range escape.Shell(word) {
		if previous == '\\' && (r == '\\' || r == '%') {
			quoted.WriteString("''")
		}
		if r == '%' {
			quoted.WriteByte('\\')
		}
		quoted.WriteRune(r)
		previous = r
	}
	return quoted.String()
}

// cronExpression writes fields in the syntax on which every cron agrees.
func cronExpression(f calendar.Fields) string {
	fields := []string{cronField(f.Minutes), cronField(f.Hours), cronField(f.Days), cronField(f.Months), cronField(f.Weekdays)}
	return strings.Join(fields, " ")
}

// cronField writes 1, 2, 3, 5 as 1-3,5.
func cronField(values []int) string {
	if values == nil {
		return "*"
	}
	var parts []string
	for i := 0; i < len(values); i++ {
		first := values[i]
		for i+1 < len(values) && values[i+1] == values[i]+1 {
			i++
		}
		if values[i] == first {
			parts = append(parts, strconv.Itoa(first))
		} else {
			parts = append(parts, fmt.Sprintf("%d-%d", first, values[i]))
		}
	}
	return strings.Join(parts, ",")
}

// Install replaces the job's line, or adds it at the end.
func (Crontab) Install(ctx context.Context, name Name, files []File) error {
	_, err := editCrontab(ctx, name, files[0].Content)
	return err
}

// Remove drops the job's line.
func (Crontab) Remove(ctx context.Context, name Name) (bool, error) {
	return editCrontab(ctx, name, "")
}

func editCrontab(ctx context.Context, name Name, line string) (changed bool, err error) {
	if err := needProgram("crontab"); err != nil {
		return false, err
	}
	before, err := runProgram(ctx, "", "crontab", "-l")
	// Taking any other failure for an empty table would wipe the user's jobs.
	if err != nil && !noCrontabYet(err) {
		return false, err
	}
	after := replaceCronLine(before, name, line)
	if after == before {
		return false, nil
	}
	_, err = runProgram(ctx, after, "crontab", "-")
	return err == nil, err
}

func noCrontabYet(err error) bool {
	failed, ok := errors.AsType[*ProgramError](err)
	return ok && (strings.Contains(failed.Stderr, "no crontab") || strings.Contains(failed.Stderr, "No such file"))
}

// replaceCronLine puts line in the place of a job's first line, or at the end, and drops its other lines.
func replaceCronLine(table string, name Name, line string) string {
	var edited string
	unplaced := line
	for old := range strings.Lines(table) {
		trimmed := strings.TrimSpace(old)
		if !strings.HasSuffix(trimmed, cronTag(name)) || trimmed[0] == '#' {
			edited += old
			continue
		}
		edited += unplaced
		unplaced = ""
	}
	if unplaced != "" && edited != "" && !strings.HasSuffix(edited, "\n") {
		edited += "\n"
	}
	return edited + unplaced
}

// Lines returns the lines of the user's crontab that are in effect, whoever wrote them.
func (Crontab) Lines(ctx context.Context) ([]string, error) {
	table, err := runProgram(ctx, "", "crontab", "-l")
	var lines []string
	for line := range strings.Lines(table) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines, err
}
