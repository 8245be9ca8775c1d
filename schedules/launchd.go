package schedules

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/doorman/doorman/internal/calendar"
	"github.com/doorman/doorman/internal/host"
)

// Launchd is the user's launch agents on macOS.
type Launchd struct{ Machine host.Machine }

func (l Launchd) path(name Name) string {
	return filepath.Join(l.Machine.Home, "Library", "LaunchAgents", name.label()+".plist")
}

// maxIntervals keeps a property list readable: launchd has no ranges, so each combination is an entry.
const maxIntervals = 100

// Files returns the agent's property list.
func (l Launchd) Files(job Job, now time.Time) ([]File, error) {
	fields, words, err := onLocalClock(job, now, func(f calendar.Fields) bool { return len(intervals(f)) <= maxIntervals })
	if err != nil {
		return nil, err
	}
	agent := struct {
		Label     string
		Words     []string
		Intervals []interval
	}{job.Name.label(), words, intervals(fields)}
	file, err := render("launchd.plist", l.path(job.Name), agent)
	return []File{file}, err
}

// interval is one entry of StartCalendarInterval. A missing key matches every value.
type interval map[string]int

func intervals(f calendar.Fields) []interval {
	times := []interval{{}}
	times = combine(times, "Month", f.Months)
	times = combine(times, "Hour", f.Hours)
	times = combine(times, "Minute", f.Minutes)
	if f.Days != nil && f.Weekdays != nil {
		// Either is enough, so each gets entries of its own.
		return append(combine(times, "Day", f.Days), combine(times, "Weekday", f.Weekdays)...)
	}
	times = combine(times, "Day", f.Days)
	return combine(times, "Weekday", f.Weekdays)
}

// combine repeats each interval for each value of one more key.
func combine(partial []interval, key string, values []int) []interval {
	if values == nil {
		return partial
	}
	var combined []interval
	for _, base := range partial {
		for _, value := range values {
			next := maps.Clone(base)
			next[key] = value
			combined = append(combined, next)
		}
	}
	return combined
}

func launchdDomain() string { return fmt.Sprintf("gui/%d", os.Getuid()) }

// unload ignores failure, which is how launchctl answers for an agent that is not loaded.
func unload(ctx context.Context, name Name) {
	_, _ = runProgram(ctx, "", "launchctl", "bootout", launchdDomain()+"/"+name.label())
}

// Install writes the property list and loads it.
func (Launchd) Install(ctx context.Context, name Name, files []File) error {
	if err := needProgram("launchctl"); err != nil {
		return err
	}
	if err := writeFiles(files); err != nil {
		return err
	}
	unload(ctx, name)
	if _, err := runProgram(ctx, "", "launchctl", "bootstrap", launchdDomain(), files[0].Path); err != nil {
		return fmt.Errorf("%w\nthe agent is written, and starts at your next login to the desktop", err)
	}
	return nil
}

// Remove unloads the agent and deletes its property list.
func (l Launchd) Remove(ctx context.Context, name Name) (bool, error) {
	files, err := ownFiles(l.path(name))
	if len(files) == 0 {
		return false, err
	}
	unload(ctx, name)
	return removeFiles(files...)
}
