package fix

import (
	"context"
	"errors"
	"slices"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/configedit"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/internal/file/textfile"
)

// Request says what to mend, and how.
type Request struct {
	Scan
	// Options are those that the scan was rated with.
	Options riskmap.Options
	// SecretsFile is where secrets go. If it is "", they stay.
	SecretsFile string
	Write       bool
}

type run struct {
	Request
	// configs has each file once.
	configs []discovery.Config
	open    map[findingKey]bool
	// holdsSecret and shared have the paths of configs.
	holdsSecret, shared map[string]bool
	versions            *versions
	// secrets is nil without a SecretsFile.
	secrets *secretsFile
	backups *backups
}

// Run fails only before it has changed anything. Later trouble is among the result's Problems.
func Run(ctx context.Context, req Request) (Result, error) {
	r := run{Request: req, open: req.openFindings(), holdsSecret: req.filesWithSecrets()}
	r.configs, r.shared = req.followLinks()
	r.backups = newBackups(req.Machine, req.Options.Session.Now())
	var err error
	if req.Write {
		// Another run that writes might give one variable another value.
		unlock, err := textfile.Lock(req.Machine.State(backupsFolder, ".lock"))
		if err != nil {
			return Result{}, err
		}
		defer unlock()
	}
	if req.SecretsFile != "" {
		r.secrets, err = openSecretsFile(req.Scan, req.SecretsFile)
		if err != nil {
			return Result{}, err
		}
	}
	r.versions, err = newVersions(req.Options)
	if err != nil {
		return Result{}, err
	}
	r.versions.lookUp(ctx, r.unpinned())

	result := Result{Written: req.Write, Problems: slices.Clone(req.Map.Problems)}
	for _, c := range r.configs {
		d, err := r.mend(c)
		if err != nil {
			result.Problems = append(result.Problems, discovery.Problem{Cause: err.Error()})
			continue
		}
		result.Left = append(result.Left, d.left...)
		if len(d.Changes) > 0 {
			result.Files = append(result.Files, d.File)
		}
	}
	result.Problems = append(result.Problems, r.versions.failures...)
	return result, nil
}

// mend starts again from a file's new content when a running client writes it in the meantime.
func (r *run) mend(c discovery.Config) (*draft, error) {
	const attempts = 10
	for attempt := 1; ; attempt++ {
		d, err := r.draft(c)
		if err != nil || !r.Write {
			return d, err
		}
		err = r.write(d)
		if !errors.Is(err, configedit.ErrChanged) || attempt == attempts {
			return d, err
		}
	}
}
