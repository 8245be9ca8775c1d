package schedules

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/doorman/doorman/internal/calendar"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/text/escape"
)

// Systemd is the user's own service manager. A job is a service and its timer.
type Systemd struct{ Machine host.Machine }

func (s Systemd) paths(name Name) (service, timer string) {
	config := cmp.Or(s.Machine.Getenv("XDG_CONFIG_HOME"), filepath.Join(s.Machine.Home, ".config"))
	unit := filepath.Join(config, "systemd", "user", name.label())
	return unit + ".service", unit + ".timer"
}

// Files returns the service and the timer.
func (s Systemd) Files(job Job, now time.Time) ([]File, error) {
	fields, err := job.When.Fields()
	if err != nil {
		return nil, err
	}
	events := calendarEvents(fields)
	var flags []string
	// systemd drops a time that the clocks skip, so in that month it asks again at the later hour.
	if run, ok := job.When.Postponed(now); ok {
		later := calendar.Fields{Months: []int{int(run.Month())}, Hours: []int{run.Hour()}, Minutes: fields.Minutes}
		events = append(events, calendarEvents(later)...)
		flags = []string{"--if-due"}
	}
	if zone := job.When.Zone(); zone != calendar.Local {
		for i := range events {
			events[i] += " " + zone
		}
	}
	words, err := job.commandLine(flags...)
	if err != nil {
		return nil, err
	}
	unit := struct {
		Name    Name
		Command string
		Events  []string
	}{job.Name, execStart(words), events}
	servicePath, timerPath := s.paths(job.Name)
	service, err := render("systemd.service", servicePath, unit)
	if err != nil {
		return nil, err
	}
	timer, err := render("systemd.timer", timerPath, unit)
	return []File{service, timer}, err
}

// calendarEvents needs two events where cron ORs the day with the weekday, since systemd ANDs them.
func calendarEvents(f calendar.Fields) []string {
	numbers := func(values []int) string {
		return eventList(values, func(value int) string { return fmt.Sprintf("%02d", value) })
	}
	event := func(days []int) string {
		return fmt.Sprintf("*-%s-%s %s:%s:00", numbers(f.Months), numbers(days), numbers(f.Hours), numbers(f.Minutes))
	}
	var events []string
	if f.Days != nil || f.Weekdays == nil {
		events = append(events, event(f.Days))
	}
	if f.Weekdays != nil {
		weekdays := eventList(f.Weekdays, func(day int) string { return time.Weekday(day).String()[:3] })
		events = append(events, weekdays+" "+event(nil))
	}
	return events
}

// eventList writes one field of an event, which is * for every value.
func eventList(values []int, name func(int) string) string {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = name(value)
	}
	return cmp.Or(strings.Join(names, ","), "*")
}

func execStart(words []string) string {
	// systemd refuses these characters in a program's path, but not in an argument.
	if strings.ContainsAny(words[0], `"'\$`) {
		words = append([]string{"/bin/sh", "-c", `exec "$0" "$@"`}, words...)
	}
	escaper := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "$", "$$")
	return escape.Join(words, func(word string) string {
		if word != "" && !strings.ContainsAny(word, ` "'\;`) {
			return escaper.Replace(word)
		}
		return `"` + escaper.Replace(word) + `"`
	})
}

func systemctl(ctx context.Context, args ...string) error {
	_, err := runProgram(ctx, "", "systemctl", append([]string{"--user"}, args...)...)
	return err
}

// Install writes the units and starts the timer.
func (Systemd) Install(ctx context.Context, name Name, files []File) error {
	if err := needProgram("systemctl"); err != nil {
		return err
	}
	if err := writeFiles(files); err != nil {
		return err
	}
	err := systemctl(ctx, "daemon-reload")
	if err == nil {
		err = systemctl(ctx, "enable", "--now", name.label()+".timer")
	}
	if err != nil {
		return fmt.Errorf("%w\nthe units are written but not started; install again from a login session, or use `doorman schedule cron`", err)
	}
	return nil
}

// Remove stops the timer and deletes the units.
func (s Systemd) Remove(ctx context.Context, name Name) (bool, error) {
	units, err := ownFiles(s.paths(name))
	if len(units) == 0 {
		return false, err
	}
	if err := systemctl(ctx, "disable", "--now", name.label()+".timer"); err != nil {
		return false, fmt.Errorf("%w\nremove it from a login session, or delete %s", err, strings.Join(units, " and "))
	}
	if _, err := removeFiles(units...); err != nil {
		return false, err
	}
	return true, systemctl(ctx, "daemon-reload")
}
