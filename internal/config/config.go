// Package config reads doorman.toml. Each table has a file of its own here,
// with its validation; a key that no table knows is an error.
package config

import (
	"errors"
	"fmt"
	"slices"

	"github.com/BurntSushi/toml"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/file/tree"
	"github.com/doorman/doorman/internal/secrets"
)

// FileName is the settings file's name, in a project and in the user's folder.
const FileName = "doorman.toml"

// Config is the settings in force.
type Config struct {
	Scan         Scan         `toml:"scan"`
	Waivers      []Waiver     `toml:"waive"`
	Poll         Poll         `toml:"poll"`
	Sources      Sources      `toml:"sources"`
	Credentials  []Credential `toml:"credential"`
	FalseMatches []FalseMatch `toml:"false_match"`
	Policy       Policy       `toml:"policy"`
	Gate         Gate         `toml:"gate"`
	Schedule     Schedule     `toml:"schedule"`
}

// Default is what holds when no file says otherwise.
func Default() Config {
	return Config{Poll: defaultPoll(), Sources: defaultSources(), Policy: defaultPolicy(), Gate: defaultGate(), Schedule: defaultSchedule()}
}

// Load reads files in rising precedence.
func Load(paths ...string) (Config, error) {
	c := Default()
	for _, path := range paths {
		text, err := textfile.Read(path)
		if err != nil {
			return Config{}, err
		}
		if c, err = c.With(path, text); err != nil {
			return Config{}, err
		}
	}
	return c, nil
}

// With lays one file's text over c. Its values win, but rules, waivers and
// other [[tables]] and scan paths add to those already there.
func (c Config) With(name string, text []byte) (Config, error) {
	if deep := tree.TOMLDepth(text); deep != nil {
		return Config{}, fmt.Errorf("%s:%d: %s", name, deep.Line, deep.Cause)
	}
	next := c
	// The decoder would write into the backing arrays that c still uses.
	next.Scan, next.Waivers, next.Credentials, next.FalseMatches, next.Gate.Rules = Scan{}, nil, nil, nil, nil
	next.Policy = c.Policy.clone()
	meta, err := toml.Decode(string(text), &next)
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		return Config{}, fmt.Errorf("%s:%d: %s", name, syntax.Position.Line, secrets.Redact(syntax.Message))
	}
	if err != nil {
		return Config{}, fmt.Errorf("%s: %s", name, secrets.Redact(err.Error()))
	}
	if unknown := meta.Undecoded(); len(unknown) > 0 {
		return Config{}, fmt.Errorf("%s: unknown key %q; docs/configuration.md lists the keys", name, secrets.Redact(unknown[0].String()))
	}
	if err := next.validate(); err != nil {
		return Config{}, fmt.Errorf("%s: %s", name, secrets.Redact(err.Error()))
	}
	next.Scan.Paths = slices.Concat(c.Scan.Paths, next.Scan.Paths)
	next.Scan.Exclude = slices.Concat(c.Scan.Exclude, next.Scan.Exclude)
	next.Waivers = slices.Concat(c.Waivers, next.Waivers)
	next.Credentials = slices.Concat(c.Credentials, next.Credentials)
	next.FalseMatches = slices.Concat(c.FalseMatches, next.FalseMatches)
	next.Gate.Rules = slices.Concat(c.Gate.Rules, next.Gate.Rules)
	return next, nil
}

func (c Config) validate() error {
	return errors.Join(
		each("waive", c.Waivers), each("credential", c.Credentials), each("false_match", c.FalseMatches),
		c.Poll.validate(), c.Sources.validate(), c.Policy.validate(), c.Gate.validate(),
	)
}

// each validates the rows of one [[table]].
func each[T interface{ validate() error }](table string, rows []T) error {
	for i, row := range rows {
		if err := row.validate(); err != nil {
			return fmt.Errorf("[[%s]] number %d: %w", table, i+1, err)
		}
	}
	return nil
}
