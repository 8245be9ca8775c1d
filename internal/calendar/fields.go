package calendar

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Fields is a calendar spelled out for another scheduler. A nil list means every
// value. When both Days and Weekdays are set, a date needs to match only one.
type Fields struct {
	Minutes, Hours, Days, Months, Weekdays []int
}

// Fields spells the calendar out. An @every interval has no fields.
func (c Calendar) Fields() (Fields, error) {
	if c.spec == nil {
		return Fields{}, fmt.Errorf("only `doorman schedule run` can keep %q; write five cron fields instead", c.expression)
	}
	f := Fields{
		Minutes:  values(c.spec.Minute, 0, 59),
		Hours:    values(c.spec.Hour, 0, 23),
		Days:     values(c.spec.Dom, 1, 31),
		Months:   values(c.spec.Month, 1, 12),
		Weekdays: values(c.spec.Dow, 0, 6),
	}
	// A full range such as 1-31 is no star: it is ORed with the other field, and so matches every date.
	const star = 1 << 63 // the library's mark on a field that was written as *
	eitherMatches := c.spec.Dom&star == 0 && c.spec.Dow&star == 0
	if eitherMatches && (f.Days == nil || f.Weekdays == nil) {
		f.Days, f.Weekdays = nil, nil
	}
	return f, nil
}

// values lists the set bits of one of the library's fields, or nil if all are set.
func values(bits uint64, low, high int) []int {
	var list []int
	for value := low; value <= high; value++ {
		if has(bits, value) {
			list = append(list, value)
		}
	}
	if len(list) == high-low+1 {
		return nil
	}
	return list
}

func has(bits uint64, value int) bool { return bits&(1<<value) != 0 }

// Hourly returns fields that, read in the zone of now, fire every hour at each
// minute when the calendar could be due.
func (c Calendar) Hourly(now time.Time) Fields {
	minutes := values(c.spec.Minute, 0, 59)
	// Zones such as India's differ from others by part of an hour.
	ahead := offset(now, now.Location()) - offset(now, cmp.Or(c.zone, now.Location()))
	shift := int(ahead / time.Minute)
	for i, minute := range minutes {
		minutes[i] = (minute + shift%60 + 60) % 60
	}
	slices.Sort(minutes)
	return Fields{Minutes: minutes}
}

// SharesClock reports whether the calendar's zone reads the same as the zone of now all year.
func (c Calendar) SharesClock(now time.Time) bool {
	if c.zone == nil {
		return true
	}
	for t := now; t.Before(now.AddDate(1, 0, 0)); t = t.Add(day) {
		if offset(t, c.zone) != offset(t, now.Location()) {
			return false
		}
	}
	return true
}

// Postponed returns the run in the coming year that a clock change moves to a later hour, if there is one.
func (c Calendar) Postponed(now time.Time) (time.Time, bool) {
	change := now.In(cmp.Or(c.zone, now.Location()))
	const changesInAYear = 2
	for range changesInAYear {
		_, change = change.ZoneBounds()
		if change.IsZero() {
			break
		}
		run := c.Next(change.Add(-time.Second))
		if !has(c.spec.Hour, run.Hour()) {
			return run, true
		}
	}
	return time.Time{}, false
}
