package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/poller/builtin"
	"github.com/doorman/doorman/poller/gradefile"
	"github.com/doorman/doorman/poller/osv"
	"github.com/doorman/doorman/poller/scorecard"
)

// sourceFlags name sources for one run, in the place of the configured ones.
type sourceFlags struct {
	api, owner string
	grades     []string
}

func (f *sourceFlags) addSourceFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.api, "api", "", "ask the scorecard at `URL` instead of the configured sources (or $SCORECARD_API)")
	cmd.Flags().StringVar(&f.owner, "owner", "", "follow the scorecard's list for `NAME` (or $SCORECARD_OWNER)")
	cmd.Flags().StringArrayVar(&f.grades, "grades", nil, "take grades from `FILE`, the output of grade --format json, instead of the configured sources")
}

// scorecard returns the scorecard that flags, variables and settings name, if any,
// and whether it replaces the configured sources.
func (f sourceFlags) scorecard(a *app, settings config.Config) (named *config.Scorecard, replaces bool) {
	owner := cmp.Or(f.owner, a.machine.Getenv("SCORECARD_OWNER"))
	if api := cmp.Or(f.api, a.machine.Getenv("SCORECARD_API")); api != "" {
		return &config.Scorecard{API: api, Owner: cmp.Or(owner, "anonymous")}, true
	}
	if configured := settings.Sources.Scorecard; configured != nil && len(f.grades) == 0 {
		return &config.Scorecard{API: configured.API, Owner: cmp.Or(owner, configured.Owner)}, false
	}
	return nil, false
}

// sources returns who is asked in this run.
func (a *app) sources(f sourceFlags, settings config.Config) ([]poller.Source, error) {
	var sources []poller.Source
	for _, path := range f.grades {
		file, err := gradefile.Read(a.machine.Abs(path))
		if err != nil {
			return nil, err
		}
		sources = append(sources, file)
	}
	named, replaces := f.scorecard(a, settings)
	if named != nil {
		source, err := scorecardSource(*named)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source)
	} else if f.owner != "" {
		return nil, errors.New("--owner needs a scorecard: add --api URL")
	}
	if replaces || len(f.grades) > 0 {
		return sources, nil
	}
	if settings.Sources.Builtin.Enabled {
		sources = append(sources, builtin.Source(a.machine, settings))
	}
	if settings.Sources.OSV != nil {
		source, err := osv.New(a.machine, *settings.Sources.OSV)
		if err != nil {
			return nil, fmt.Errorf("[sources.osv]: %w", err)
		}
		sources = append(sources, source)
	}
	return sources, nil
}

func scorecardSource(named config.Scorecard) (poller.Source, error) {
	client, err := scorecard.NewClient(named.API)
	return scorecard.Source{Client: client, Owner: named.Owner}, err
}
