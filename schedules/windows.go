package schedules

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/doorman/doorman/internal/calendar"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/text/escape"
)

// TaskScheduler is the scheduler of Windows. A job is a task that runs as the user.
type TaskScheduler struct{ Machine host.Machine }

// maxTriggers is Task Scheduler's limit for one task.
const maxTriggers = 48

// trigger fires daily, or on its weekdays, at Start and then every Repeat minutes for a day.
type trigger struct {
	Start    string
	Repeat   int
	Weekdays []time.Weekday
}

// Files returns the task's XML.
func (t TaskScheduler) Files(job Job, now time.Time) ([]File, error) {
	fields, words, err := onLocalClock(job, now, fitsTriggers)
	if err != nil {
		return nil, err
	}
	if err := t.checkPercents(words); err != nil {
		return nil, err
	}
	task := struct {
		Triggers           []trigger
		Program, Arguments string
	}{
		Triggers:  triggers(fields, now),
		Program:   `"` + words[0] + `"`,
		Arguments: escape.Join(words[1:], windowsWord),
	}
	file, err := render("task.xml", "", task)
	return []File{file}, err
}

// fitsTriggers reports whether a calendar is a few times of day, on every day or on weekdays.
func fitsTriggers(f calendar.Fields) bool {
	if f.Days != nil || f.Months != nil || f.Hours == nil {
		return false
	}
	return len(f.Hours)*len(orEvery(f.Minutes, 60)) <= maxTriggers
}

// checkPercents refuses %NAME% where NAME is a variable: Task Scheduler expands it, and has no escape.
func (t TaskScheduler) checkPercents(words []string) error {
	for _, word := range words {
		parts := strings.Split(word, "%")
		for i := 1; i < len(parts)-1; i++ {
			if t.Machine.Getenv(parts[i]) != "" {
				return fmt.Errorf("in %q, Task Scheduler would replace %%%s%% by that variable; rename it", word, parts[i])
			}
		}
	}
	return nil
}

func triggers(f calendar.Fields, now time.Time) []trigger {
	at := func(hour, minute int) string {
		return fmt.Sprintf("%sT%02d:%02d:00", now.Format(time.DateOnly), hour, minute)
	}
	minutes := orEvery(f.Minutes, 60)
	if f.Hours == nil {
		// The longest step that meets every minute; --if-due makes the other starts harmless.
		step := 60
		for _, minute := range minutes {
			step = gcd(step, minute-minutes[0])
		}
		return []trigger{{Start: at(0, minutes[0]%step), Repeat: step}}
	}
	var weekdays []time.Weekday
	for _, day := range f.Weekdays {
		weekdays = append(weekdays, time.Weekday(day))
	}
	var list []trigger
	for _, hour := range f.Hours {
		for _, minute := range minutes {
			list = append(list, trigger{Start: at(hour, minute), Weekdays: weekdays})
		}
	}
	return list
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// windowsWord quotes as CommandLineToArgvW reads: backslashes are doubled only before a quote.
func windowsWord(word string) string {
	if word != "" && !strings.ContainsAny(word, ` "`) {
		return word
	}
	parts := strings.Split(word, `"`)
	for i, part := range parts {
		backslashes := part[len(strings.TrimRight(part, `\`)):]
		parts[i] += backslashes
	}
	return `"` + strings.Join(parts, `\"`) + `"`
}

// registered reports whether the task exists, and refuses one that doorman did not write.
func registered(ctx context.Context, name Name) (bool, error) {
	if err := needProgram("schtasks"); err != nil {
		return false, err
	}
	// schtasks says that a task is missing only in the user's language, so any failure counts as that.
	task, err := runProgram(ctx, "", "schtasks", "/Query", "/TN", name.label(), "/XML")
	if err == nil && !strings.Contains(task, marker) {
		return false, fmt.Errorf("the task %s was not written by `doorman schedule`, so nothing was changed; choose another --name",
			name.label())
	}
	return err == nil, nil
}

// Install registers the task.
func (TaskScheduler) Install(ctx context.Context, name Name, files []File) error {
	if _, err := registered(ctx, name); err != nil {
		return err
	}
	file, err := os.CreateTemp("", name.label()+"-*.xml")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(files[0].Content)
	err = errors.Join(err, file.Close())
	if err != nil {
		return err
	}
	_, err = runProgram(ctx, "", "schtasks", "/Create", "/TN", name.label(), "/XML", file.Name(), "/F")
	return err
}

// Remove deletes the task.
func (TaskScheduler) Remove(ctx context.Context, name Name) (bool, error) {
	if found, err := registered(ctx, name); !found {
		return false, err
	}
	_, err := runProgram(ctx, "", "schtasks", "/Delete", "/TN", name.label(), "/F")
	return err == nil, err
}
