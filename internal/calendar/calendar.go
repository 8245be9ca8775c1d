// Package calendar says when a job is due. It reads cron expressions with
// robfig/cron and adds what that library lacks: Sunday as 7, a refusal of dates
// that never come, and exactly one run on the nights when the clocks change.
package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone database.

	"github.com/robfig/cron/v3"
)

// Local names the zone of whichever machine runs the job.
const Local = "local"

// Calendar is a cron expression in a time zone. It is a cron.Schedule.
type Calendar struct {
	expression string
	zone       *time.Location     // nil for Local
	spec       *cron.SpecSchedule // nil for @every
	every      time.Duration
}

// Zone loads an IANA zone. It returns nil for Local and for no name.
func Zone(name string) (*time.Location, error) {
	if name == "" || strings.EqualFold(name, Local) {
		return nil, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("unknown time zone %q; use a name such as Europe/Berlin or UTC", name)
	}
	return zone, nil
}

// Parse reads five cron fields or a word such as @daily. A CRON_TZ= prefix overrides zone.
func Parse(expression, zone string) (Calendar, error) {
	words := strings.Fields(expression)
	if len(words) > 0 && (strings.HasPrefix(words[0], "CRON_TZ=") || strings.HasPrefix(words[0], "TZ=")) {
		_, zone, _ = strings.Cut(words[0], "=")
		words = words[1:]
	}
	location, err := Zone(zone)
	if err != nil {
		return Calendar{}, err
	}
	c := Calendar{expression: strings.Join(words, " "), zone: location}
	if err := c.read(words); err != nil {
		return Calendar{}, fmt.Errorf(`schedule %q: %w; write minute, hour, day, month and weekday, such as "17 3 * * *"`, expression, err)
	}
	return c, nil
}

func (c *Calendar) read(words []string) error {
	if strings.Contains(c.expression, "=") {
		return errors.New("a time zone may be named only once, at the start")
	}
	if len(words) == 5 {
		words[4] = sundayAsZero(words[4])
	}
	parsed, err := cron.ParseStandard(strings.Join(words, " "))
	switch parsed := parsed.(type) {
	case *cron.SpecSchedule:
		c.spec = parsed
		// The library gives up after five years, and those from 1970 hold a 29 February.
		if parsed.Minute == 0 || parsed.Hour == 0 || parsed.Next(time.Unix(0, 0).UTC()).IsZero() {
			return errors.New("that time never comes")
		}
	case cron.ConstantDelaySchedule:
		c.every = parsed.Delay
		if asked, _ := time.ParseDuration(words[1]); asked < time.Second {
			return errors.New("the shortest interval is 1s")
		}
	}
	return err
}

func sundayAsZero(weekdays string) string {
	parts := strings.Split(weekdays, ",")
	for i, part := range parts {
		if from, ok := strings.CutSuffix(part, "-7"); ok {
			parts[i] = from + "-6,0"
		} else if part == "7" {
			parts[i] = "0"
		}
	}
	return strings.Join(parts, ",")
}

// Expression returns the expression without its zone.
func (c Calendar) Expression() string { return c.expression }

// Zone returns the zone's name, or Local.
func (c Calendar) Zone() string {
	if c.zone == nil {
		return Local
	}
	return c.zone.String()
}

// Next returns the first run after t. The zone of t stands for Local.
//
// A time that the clocks skip runs as much later as they jumped, and a time that
// they repeat runs only the first time. An hourly job simply keeps its pace.
func (c Calendar) Next(t time.Time) time.Time {
	t = t.In(cmp.Or(c.zone, t.Location()))
	if c.spec == nil {
		return t.Truncate(c.every).Add(c.every)
	}
	if c.spec.Hour&everyHour == everyHour {
		return c.spec.Next(t)
	}
	// The search starts early: at 03:10 on the night that skips 02:30, that reading is past but its run, at 03:30, is not.
	start := wallClock(t).Add(-longestJump)
	var next time.Time
	for reading := c.spec.Next(start); !reading.IsZero(); reading = c.spec.Next(reading) {
		if !next.IsZero() && reading.After(wallClock(next)) {
			break
		}
		at := instant(reading, t.Location())
		if at.After(t) && (next.IsZero() || at.Before(next)) {
			next = at
		}
	}
	return next
}

const (
	everyHour   = 1<<24 - 1 // the library keeps a field as one bit for each value
	longestJump = 2 * time.Hour
	day         = 24 * time.Hour
)

func offset(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

// wallClock returns what a clock in t's zone reads, as a time in UTC, where no reading is skipped or repeated.
func wallClock(t time.Time) time.Time { return t.UTC().Add(offset(t, t.Location())) }

// instant undoes wallClock. time.Date leaves its choice near a clock change unspecified.
func instant(reading time.Time, zone *time.Location) time.Time {
	before := reading.Add(-offset(reading.Add(-day), zone)).In(zone)
	after := reading.Add(-offset(reading.Add(day), zone)).In(zone)
	if !wallClock(before).Equal(reading) && wallClock(after).Equal(reading) {
		return after
	}
	return before
}
