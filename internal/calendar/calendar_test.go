package calendar_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/doorman/doorman/internal/calendar"
)

func parse(t *testing.T, expression, zone string) calendar.Calendar {
	t.Helper()
	c, err := calendar.Parse(expression, zone)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestNext(t *testing.T) {
	for _, c := range []struct{ name, expression, zone, from, want string }{
		{"nightly", "17 3 * * *", "UTC", "2027-01-01T03:17:00Z", "01-02 03:17 UTC, 01-03 03:17 UTC"},
		{"skipped hour", "30 2 * * *", "Europe/Berlin", "2027-03-27T12:00:00Z", "03-28 03:30 CEST, 03-29 02:30 CEST"},
		{"asked after the jump", "30 2 * * *", "Europe/Berlin", "2027-03-28T01:10:00Z", "03-28 03:30 CEST"},
		{"skipped hour overtaken", "15,45 2,3 * * *", "Europe/Berlin", "2027-03-27T12:00:00Z", "03-28 03:15 CEST, 03-28 03:45 CEST, 03-29 02:15 CEST"},
		{"repeated hour", "30 1 * * *", "America/New_York", "2027-11-06T12:00:00Z", "11-07 01:30 EDT, 11-08 01:30 EST"},
		{"asked in the second pass", "30 1 * * *", "America/New_York", "2027-11-07T06:10:00Z", "11-08 01:30 EST"},
		{"hourly keeps its pace", "30 * * * *", "America/New_York", "2027-11-07T05:00:00Z", "11-07 01:30 EDT, 11-07 01:30 EST, 11-07 02:30 EST"},
		{"Sunday as 7", "0 4 * * 6-7", "UTC", "2027-01-01T00:00:00Z", "01-02 04:00 UTC, 01-03 04:00 UTC, 01-09 04:00 UTC"},
		{"zone prefix", "CRON_TZ=Asia/Tokyo @daily", "UTC", "2027-01-01T00:00:00Z", "01-02 00:00 JST"},
		{"leap day", "0 0 29 2 *", "UTC", "2027-01-01T00:00:00Z", "02-29 00:00 UTC"},
		{"interval", "@every 6h", "UTC", "2027-01-01T01:00:00Z", "01-01 06:00 UTC, 01-01 12:00 UTC"},
	} {
		at, _ := time.Parse(time.RFC3339, c.from)
		when := parse(t, c.expression, c.zone)
		var got []string
		for range strings.SplitSeq(c.want, ", ") {
			at = when.Next(at)
			got = append(got, at.Format("01-02 15:04 MST"))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestEveryNightOfAYearRunsOnce(t *testing.T) {
	// Santiago changes at midnight, Lord Howe by half an hour and Troll by two hours.
	for _, zone := range []string{"Europe/Helsinki", "America/New_York", "America/Santiago", "Australia/Lord_Howe", "Antarctica/Troll"} {
		for _, hour := range []int{0, 1, 2, 3, 23} {
			when := parse(t, fmt.Sprintf("17 %d * * *", hour), zone)
			at := when.Next(time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC))
			for range 365 {
				next := when.Next(at)
				if gap := next.Sub(at); gap < 22*time.Hour || gap > 26*time.Hour {
					t.Fatalf("%s: %s follows %s", zone, next, at)
				}
				at = next
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for expression, want := range map[string]string{
		"":                        "empty",
		"CRON_TZ=UTC":             "empty",
		"TZ=UTC TZ=UTC":           "only once",
		"TZ=Mars/Base 0 3 * * *":  "unknown time zone",
		"0 0 30 2 *":              "never comes",
		", 3 * * *":               "never comes",
		"61 3 * * *":              "above maximum",
		"0 17 3 * * *":            "5 fields",
		"@every 0s":               "shortest",
		"@reboot":                 "unrecognized",
		"0 3 * * *\n* * * * * sh": "5 fields",
	} {
		if _, err := calendar.Parse(expression, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", expression, err, want)
		}
	}
}

func TestFields(t *testing.T) {
	for expression, want := range map[string]calendar.Fields{
		"@weekly":          {Minutes: []int{0}, Hours: []int{0}, Weekdays: []int{0}},
		"*/20 * 1 jan mon": {Minutes: []int{0, 20, 40}, Days: []int{1}, Months: []int{1}, Weekdays: []int{1}},
		"0 3 1-31 * mon":   {Minutes: []int{0}, Hours: []int{3}},
	} {
		if got, err := parse(t, expression, "").Fields(); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", expression, got, err)
		}
	}
}

func TestOtherZonesOnTheMachinesClock(t *testing.T) {
	winter := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	if !parse(t, "@daily", "Africa/Abidjan").SharesClock(winter) || parse(t, "@daily", "Europe/London").SharesClock(winter) {
		t.Error("Abidjan keeps UTC all year, and London does not")
	}
	if got := parse(t, "17 3 * * *", "Asia/Kolkata").Hourly(winter); !slices.Equal(got.Minutes, []int{47}) || got.Hours != nil {
		t.Errorf("03:17 in Kolkata is at minute 47 in UTC, not %v", got)
	}
}
