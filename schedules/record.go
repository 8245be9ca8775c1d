package schedules

import (
	"fmt"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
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

// RecordsOf returns the user's records.
func RecordsOf(m host.Machine) Records { return Records(m.State("schedule")) }

func (r Records) file(name Name, extension string) string {
	return filepath.Join(string(r), string(name)+extension)
}

func (r Records) lock(name Name) *flock.Flock {
	return flock.New(r.file(name, ".lock"), flock.SetFlag(textfile.LockFlags))
}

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
	record.Name = job.Name
	record.Cron = job.When.Expression()
	record.Timezone = job.When.Zone()
	record.Commands = job.Commands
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
