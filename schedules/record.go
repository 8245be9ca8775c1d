package schedules

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"

	"github.com/doorman/doorman/internal/calendar"
	"github.com/doorman/doorman/internal/file/textfile"
)

// Result is how a run ended.
type Result string

// The results of a run.
const (
	Running     Result = "running"
	Succeeded   Result = "ok"
	Failed      Result = "failed"
	Interrupted Result = "interrupted"
)

// Run is one run of a job's commands.
type Run struct {
	Started  time.Time `json:"started"`
	Finished time.Time `json:"finished,omitzero"`
	Result   Result    `json:"result"`
	ExitCode int       `json:"exit_code"`
	Message  string    `json:"message,omitempty"`
}

// Record is what is remembered of a job between runs.
type Record struct {
	Name     Name      `json:"name"`
	Cron     string    `json:"cron"`
	Timezone string    `json:"timezone"`
	Commands []Command `json:"commands"`
	// Settled is the time up to which no run is owed.
	Settled time.Time `json:"settled"`
	LastRun *Run      `json:"last_run"`
}

// Records is the folder that holds each job's record, lock and latest output.
type Records string

func (r Records) file(name Name, extension string) string {
	return filepath.Join(string(r), string(name)+extension)
}

func (r Records) lock(name Name) *flock.Flock { return flock.New(r.file(name, ".lock")) }

func (r Records) read(name Name) (Record, error) {
	path := r.file(name, ".json")
	text, err := textfile.Read(path)
	if err != nil {
		return Record{}, err
	}
	var record Record
	if err := json.Unmarshal(text, &record); err != nil {
		return Record{}, fmt.Errorf("%s is damaged, and the job's next run will replace it: %w", path, err)
	}
	return record, nil
}

// current returns a job's record with today's definition. A job without a
// readable record owes no run before since.
func (r Records) current(job Job, since time.Time) Record {
	record, err := r.read(job.Name)
	if err != nil {
		record = Record{Settled: since}
	}
	record.Name, record.Cron, record.Timezone, record.Commands = job.Name, job.When.Expression(), job.When.Zone(), job.Commands
	return record
}

func (r Records) write(record Record) error {
	text, err := json.Marshal(record, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	return textfile.Write(r.file(record.Name, ".json"), append(text, '\n'), 0o600)
}

// Add makes a job known before its first run.
func (r Records) Add(job Job, now time.Time) error { return r.write(r.current(job, now)) }

// Calendar returns the expression and zone that a job last had, or nothing.
func (r Records) Calendar(name Name) (cron, timezone string) {
	record, _ := r.read(name)
	return record.Cron, record.Timezone
}

// Forget drops the record and output of a job that was removed.
func (r Records) Forget(name Name) error {
	_, err := removeFiles(r.file(name, ".json"), r.file(name, ".log"))
	return err
}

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
		if name, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			status, err := r.status(Name(name), now)
			if problems = append(problems, err); err == nil {
				statuses = append(statuses, status)
			}
		}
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
	if owed := when.Next(record.Settled.In(now.Location())); now.Sub(owed) > 2*wakeInterval {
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
