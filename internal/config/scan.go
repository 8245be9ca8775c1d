package config

import (
	"errors"
	"strings"
	"time"

	"github.com/doorman/doorman/internal/identity"
)

// Scan widens and narrows what a scan without arguments looks at.
type Scan struct {
	Paths   []string `toml:"paths"`
	Exclude []string `toml:"exclude"`
}

// Waiver accepts one rule's findings for one identity.
type Waiver struct {
	Rule     string            `toml:"rule"`
	Identity identity.Identity `toml:"identity"`
	// Config takes the place of Identity for findings that have none, such as a client's setting.
	Config string `toml:"config"`
	// Secret is the id of the one secret that a waiver of literal-secret accepts.
	Secret  string `toml:"secret"`
	Reason  string `toml:"reason"`
	Expires Day    `toml:"expires"`
}

// SecretIDLength is how many hexadecimal digits the id of a secret has.
const SecretIDLength = 8

func (w Waiver) validate() error {
	byIdentity := !w.Identity.IsZero()
	byConfig := w.Config != ""
	if w.Rule == "" || w.Reason == "" || byIdentity == byConfig {
		return errors.New("a waiver needs a rule, a reason, and either an identity or a config")
	}
	// The error must not quote it: people will paste the secret itself.
	isID := len(w.Secret) == SecretIDLength && strings.Trim(w.Secret, "0123456789abcdef") == ""
	if w.Secret != "" && !isID {
		return errors.New("secret is the id that `doorman scan --format json` gives the finding, never the value")
	}
	return nil
}

// Day is a date such as 2027-03-31. The zero Day never comes.
type Day string

// UnmarshalTOML takes a date with or without quotes.
func (d *Day) UnmarshalTOML(value any) error {
	switch value := value.(type) {
	case time.Time:
		*d = Day(value.Format(time.DateOnly))
		return nil
	case string:
		if _, err := time.Parse(time.DateOnly, value); err == nil {
			*d = Day(value)
			return nil
		}
	}
	return errors.New("write the date as 2027-03-31")
}

// Over reports whether the whole day has passed.
func (d Day) Over(now time.Time) bool { return d != "" && string(d) < now.Format(time.DateOnly) }
