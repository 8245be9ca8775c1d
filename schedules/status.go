package schedules

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/doorman/doorman/internal/calendar"
)

// Status is a job's record as it stands now.
type Status struct {
	Record
	NextRun time.Time `json:"next_run"`
	// Missed is the first run that is still owed, if there is one.
	Missed time.Time `json:"missed,omitzero"`
	Log    string    `json:"log,omitempty"`
}

// Statuses describes every known job. A damaged record is an error that does not hide the others.
func (r Records) Statuses(now time.Time) ([]Status, error) {
	entries, err := os.ReadDir(string(r))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var statuses []Status
	problems := []error{err}
	for _, entry := range entries {
		name, ok := strings.CutSuffix(entry.Name(), ".json")
		if !ok {
			continue
		}
		status, err := r.status(Name(name), now)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		statuses = append(statuses, status)
	}
	return statuses, errors.Join(problems...)
}

func (r Records) status(name Name, now time.Time) (Status, error) {
	record, err := r.read(name)
	if err != nil {
		return Status{}, err
	}
	when, err := calendar.Parse(record.Cron, record.Timezone)
	if err != nil {
		return Status{}, fmt.Errorf("%s: %w", r.file(name, ".json"), err)
	}
	status := Status{Record: record, NextRun: when.Next(now)}
	if run := record.LastRun; run != nil {
		status.Log = r.file(name, ".log")
		if run.Result == Running {
			if r.running(name) {
				return status, nil
			}
			run.Result = Interrupted
		}
	}
	// A live scheduler may start a run one wake-up late.
	owed := when.Next(record.Settled.In(now.Location()))
	if now.Sub(owed) > 2*wakeInterval {
		status.Missed = owed
	}
	return status, nil
}

// running tells a live run from one that was killed before it could say so.
func (r Records) running(name Name) bool {
	lock := r.lock(name)
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}
