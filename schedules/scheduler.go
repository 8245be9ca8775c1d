package schedules

import (
	"context"
	"time"

	"github.com/doorman/doorman/internal/calendar"
)

// Scheduler is something other than doorman that can start a job.
type Scheduler interface {
	// Files writes the job in the scheduler's own format. The zone of now is the machine's.
	Files(job Job, now time.Time) ([]File, error)
	// Install puts the result of Files in force, in place of an earlier job of that name.
	Install(ctx context.Context, name Name, files []File) error
	// Remove undoes Install, and reports whether there was anything to undo.
	Remove(ctx context.Context, name Name) (bool, error)
}

// onLocalClock fits a job to a scheduler that knows only the machine's zone and
// the fields that fit accepts. Anything else is started hourly with --if-due.
func onLocalClock(job Job, now time.Time, fit func(calendar.Fields) bool) (calendar.Fields, []string, error) {
	fields, err := job.When.Fields()
	if err != nil {
		return fields, nil, err
	}
	flags := []string{"--quiet"}
	if !job.When.SharesClock(now) || !fit(fields) {
		fields = job.When.Hourly(now)
		flags = append(flags, "--if-due")
	}
	words, err := job.commandLine(flags...)
	return fields, words, err
}

// orEvery returns list, or each value below limit if the list stands for all of them.
func orEvery(list []int, limit int) []int {
	if list != nil {
		return list
	}
	for value := range limit {
		list = append(list, value)
	}
	return list
}
