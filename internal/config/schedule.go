package config

import "github.com/doorman/doorman/internal/calendar"

// Schedule is when the nightly job runs.
type Schedule struct {
	Cron     Cron     `toml:"cron"`
	Timezone Timezone `toml:"timezone"`
}

func defaultSchedule() Schedule { return Schedule{Cron: "17 3 * * *"} }

// Cron is a cron expression.
type Cron string

// UnmarshalText refuses an expression while its line in the file is still known.
func (c *Cron) UnmarshalText(text []byte) error {
	*c = Cron(text)
	_, err := calendar.Parse(string(text), calendar.Local)
	return err
}

// Timezone is an IANA zone's name, or empty for the machine's own.
type Timezone string

// UnmarshalText refuses an unknown zone.
func (z *Timezone) UnmarshalText(text []byte) error {
	*z = Timezone(text)
	_, err := calendar.Zone(string(text))
	return err
}
