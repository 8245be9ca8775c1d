// Package team keeps this machine's copy of a team's registry.
//
// [Pull] fetches the registry, refuses it if it is unsound or has dropped a
// failure without a lift, and writes it to a new folder beside the old copy. One
// small file names the copy in force, so a reader sees all of one or all of the other.
package team

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/doorman/doorman/diffs/forge"
	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/diffs/review"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/registry"
)

// FetchError is a repository that could not be reached, as opposed to one that was refused.
type FetchError struct{ error }

func (e FetchError) Unwrap() error { return e.error }

// Result is what a pull did.
type Result struct {
	Record
	// Changed is set when the copy was replaced, and Changes says how its entries differ.
	Changed bool     `json:"changed"`
	Changes []Change `json:"changes"`
	Allows  int      `json:"allows"`
	Denials int      `json:"denials"`
	// Notes are what the person should know besides.
	Notes []string `json:"notes"`
}

// Pull replaces the team's copy with the registry on a repository's default
// branch. An empty address means that of the last pull. After an error, the
// copy and the address are as they were.
func Pull(ctx context.Context, m host.Machine, address string, now time.Time) (Result, error) {
	if last, _ := Last(m); address == "" && last.Address == "" {
		return Result{}, errors.New("no repository has been pulled yet; give its address once: doorman pull GIT_URL")
	}
	unlock, err := lock(ctx, m)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	last, _ := Last(m)
	if address == "" {
		address = last.Address
	}
	remote, err := forge.Remote(m, address)
	if err != nil {
		return Result{}, err
	}
	clone, err := remote.Clone(ctx, "", registry.Location{}, ".")
	if err != nil {
		return Result{}, FetchError{err}
	}
	result := Result{Record: Record{
		Address:  addressToKeep(address, remote),
		Branch:   clone.Branch,
		Commit:   clone.Commit.Hash.String(),
		PulledAt: now.UTC().Truncate(time.Second),
	}}
	next, files, err := read(clone, now)
	if err != nil {
		return Result{}, fmt.Errorf("commit %.7s of %s: %w", result.Commit, remote, err)
	}
	// A copy that cannot be read is what a pull repairs.
	old, err := registry.LoadOrEmpty(registry.Team(m))
	if err != nil {
		old = registry.Empty(registry.Team(m))
		result.note("replaced a damaged copy: %v", err)
	}
	for _, failure := range review.Unlifted(old, next) {
		if result.Address == last.Address {
			return Result{}, fmt.Errorf("commit %.7s of %s no longer denies %q (%s), and records no lift; "+
				"restore the denial there, or run `doorman lift` there. To start afresh, pull from another address",
				result.Commit, remote, failure.Key, failure.Reason())
		}
		result.note("the registry that this one replaces denied %q (%s), and this one does not", failure.Key, failure.Reason())
	}
	result.Changed, err = store(m, files, result.Record)
	if err != nil {
		return Result{}, err
	}
	result.describe(old, next)
	if hasUserinfo(address) && !remote.SSH() {
		result.note("the credential in the address was not kept; later pulls use git's credential helper or GITHUB_TOKEN")
	}
	if result.Commit != last.Commit && tunesGate(clone) {
		result.note("the [gate] settings in the repository's %s are not pulled; to apply them here, put them in %s",
			config.FileName, m.Tilde(m.State(config.FileName)))
	}
	return result, nil
}

func (r *Result) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func hasUserinfo(address string) bool {
	_, rest, _ := strings.Cut(address, "://")
	authority, _, _ := strings.Cut(rest, "/")
	return strings.Contains(authority, "@")
}

// addressToKeep is an address with no credential that works from any folder.
func addressToKeep(address string, remote *git.Remote) string {
	// Written as a URL, host:path would no longer start in the account's home.
	if remote.SSH() && !strings.Contains(address, "://") {
		return address
	}
	return remote.String()
}

// read returns a commit's registry if it is sound, with the files that make it up.
func read(clone *git.Clone, now time.Time) (*registry.Registry, map[string][]byte, error) {
	for _, dir := range []string{"registry", "."} {
		files := map[string][]byte{}
		r, err := registry.Parse(registry.Location{Dir: dir}, func(name string) ([]byte, error) {
			data, err := clone.ReadFile(clone.Commit, path.Join(dir, name))
			if err == nil {
				files[name] = data
			}
			return data, err
		})
		if errors.Is(err, registry.ErrMissing) {
			continue
		}
		if err != nil {
			return nil, nil, err
		}
		// This reads every pinned tool list, too.
		if defects := r.Defects(now); len(defects) > 0 {
			d := defects[0]
			return nil, nil, fmt.Errorf("%s:%d: %q: %w; `doorman check` in the repository lists all that is wrong",
				d.Path, d.Entry.Line, d.Entry.Key, d.Err)
		}
		return r, files, nil
	}
	return nil, nil, fmt.Errorf("%w in registry/ or at the top of %s; `doorman init` in the repository creates one",
		registry.ErrMissing, clone.Branch)
}

func tunesGate(clone *git.Clone) bool {
	data, err := clone.ReadFile(clone.Commit, config.FileName)
	if errors.Is(err, fs.ErrNotExist) {
		return false
	}
	text, _ := textfile.Decode(data)
	settings, err := config.Default().With(config.FileName, text)
	return err == nil && (settings.Gate.Monitors() || len(settings.Gate.Rules) > 0)
}
