package schedules

import (
	"bytes"
	"context"
	"embed"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/doorman/doorman/internal/calendar"
	"github.com/doorman/doorman/internal/file/textfile"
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

// File is one job file. It has no path if the scheduler keeps it.
type File struct {
	Path    string `json:"path,omitempty"`
	Content string `json:"content"`
}

// marker tells the files that doorman may replace from other people's.
const marker = "Written by `doorman schedule"

//go:embed templates
var templates embed.FS

// render fills a template. Its delimiters are [[ and ]], since workflows use the usual ones.
func render(name, path string, data any) (File, error) {
	var text strings.Builder
	t, err := template.New(name).Delims("[[", "]]").
		Funcs(template.FuncMap{"xml": xmlText, "yaml": strconv.Quote, "marker": func() string { return marker }}).
		ParseFS(templates, "templates/"+name)
	if err == nil {
		err = t.Execute(&text, data)
	}
	return File{Path: path, Content: text.String()}, err
}

// xmlText escapes s down to ASCII, which reads the same whatever encoding a scheduler assumes.
func xmlText(s string) string {
	var text strings.Builder
	for _, r := range s {
		if r > '~' {
			fmt.Fprintf(&text, "&#%d;", r)
		} else {
			_ = xml.EscapeText(&text, []byte{byte(r)})
		}
	}
	return text.String()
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
		fields, flags = job.When.Hourly(now), append(flags, "--if-due")
	}
	words, err := job.commandLine(flags...)
	return fields, words, err
}

// ours returns the paths that exist, and refuses any that doorman did not write.
func ours(paths ...string) ([]string, error) {
	var found []string
	for _, path := range paths {
		text, err := textfile.Read(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return nil, err
		case !bytes.Contains(text, []byte(marker)):
			return nil, fmt.Errorf("%s was not written by `doorman schedule`, so nothing was changed; move it away first", path)
		}
		found = append(found, path)
	}
	return found, nil
}

// writeFiles writes all of the files or none.
func writeFiles(files []File) error {
	contents := make([]textfile.Content, len(files))
	for i, file := range files {
		if _, err := ours(file.Path); err != nil {
			return err
		}
		contents[i] = textfile.Content{Path: file.Path, Data: []byte(file.Content)}
	}
	return textfile.WriteAll(contents, 0o644)
}

// removeFiles reports whether any of the files was there.
func removeFiles(paths ...string) (bool, error) {
	removed := false
	for _, path := range paths {
		if err := os.Remove(path); err == nil {
			removed = true
		} else if !errors.Is(err, fs.ErrNotExist) {
			return removed, err
		}
	}
	return removed, nil
}

// ProgramError is a scheduler's own program failing.
type ProgramError struct {
	Line   string
	Stderr string
	Err    error
}

func (e *ProgramError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("`%s` failed (%v): %s", e.Line, e.Err, e.Stderr), ": ")
}

// need is asked before anything is written for a scheduler that the machine may lack.
func need(program string) error {
	if _, err := exec.LookPath(program); err != nil {
		return fmt.Errorf("%s is not on PATH; use another form of `doorman schedule`, or keep `doorman schedule run` running", program)
	}
	return nil
}

// call runs a scheduler's own program and returns its output.
func call(ctx context.Context, stdin, program string, args ...string) (string, error) {
	var stderr strings.Builder
	child := exec.CommandContext(ctx, program, args...)
	// Messages are matched in English.
	child.Env = append(os.Environ(), "LC_ALL=C")
	child.Stdin, child.Stderr = strings.NewReader(stdin), &stderr
	out, err := child.Output()
	if err != nil {
		return "", &ProgramError{program + " " + strings.Join(args, " "), strings.TrimSpace(stderr.String()), err}
	}
	return string(out), nil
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
