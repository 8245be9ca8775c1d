// Package team keeps this machine's copy of a team's registry.
//
// [Pull] fetches the registry and writes it to a new folder beside the old copy. One
// small file names the copy in force, so a reader sees all of one or all of the other.
// Of a commit that is unsound, or has dropped a failure without a lift, it takes only
// what tightens, and the copy is [Stuck] until a sound one arrives.
//
// The copy also holds the team's gate rules and false matches. After each pull, the
// denials that the user's own polls wrote give way to what the team has ruled on.
package team

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/doorman/doorman/diffs/forge"
	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/diffs/review"
	"github.com/doorman/doorman/internal/config"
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
// branch. An empty address means that of the last pull. An unsound commit gives a
// result that is Stuck. After an error, the copy and the address are as they were.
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
	defer clone.Close()
	pulled := Record{
		Address:  addressToKeep(address, remote),
		Branch:   clone.Branch,
		Commit:   clone.Commit.Hash.String(),
		PulledAt: now.UTC().Truncate(time.Second),
	}
	commit := locate(m, clone)
	result, err := take(m, commit, last, pulled)
	if err != nil {
		return Result{}, err
	}
	if hasUserinfo(address) && !remote.SSH() {
		result.note("the credential in the address was not kept; later pulls use git's credential helper or GITHUB_TOKEN")
	}
	if result.Commit != last.Commit && commit.asksToMonitor() {
		result.note(`mode = "monitor" in the repository's %s is not pulled; to apply it here, put it in %s`,
			config.FileName, m.Tilde(m.State(config.FileName)))
	}
	followed, err := follow(m, now)
	if err != nil {
		result.note("your own registry cannot follow the team's rulings: %v", err)
	}
	result.Notes = append(result.Notes, followed...)
	return result, nil
}

// take makes a sound commit the copy in force, and of any other takes what tightens.
func take(m host.Machine, commit fetched, last, pulled Record) (Result, error) {
	next, fault := commit.sound(pulled.PulledAt)
	// A file that could not be fetched, be it the settings, is no fault of the commit.
	_, _ = commit.settingsText()
	if err := commit.clone.Err(); err != nil {
		return Result{}, FetchError{err}
	}
	if fault != nil {
		return takeTightening(m, commit, last, pulled, fault)
	}
	result := Result{Record: pulled}
	// A copy that cannot be read is what a pull repairs.
	old, err := loadCopy(m, registry.Load)
	if err != nil {
		old = registry.Empty(registry.Team(m))
		result.note("replaced a damaged copy: %v", err)
	}
	for _, failure := range review.Unlifted(old, next) {
		if last.Address != "" && !last.replacedBy(pulled.Address) {
			fault = fmt.Errorf("it no longer denies %q (%s), and records no lift; "+
				"restore the denial there, or run `doorman lift` there. To start afresh, pull from another address",
				failure.Key, failure.Reason())
			return takeTightening(m, commit, last, pulled, fault)
		}
		result.note("the registry that this one replaces denied %q (%s), and this one does not", failure.Key, failure.Reason())
	}
	files, err := result.withSettings(m, commit, commit.files)
	if err != nil {
		return Result{}, err
	}
	result.Changed, err = store(m, files, result.Record)
	if err != nil {
		return Result{}, err
	}
	result.describe(old, next)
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
