package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/poller/hardfail"
	"github.com/doorman/doorman/poller/sources"
	"github.com/doorman/doorman/registry"
)

// liftSeen lifts the hard fails of a server that no registry denies. It returns no denials if none is remembered.
func (l Lift) liftSeen(ctx context.Context, words string) (Lifted, error) {
	saved, nearby, err := l.load(ctx, l.places()[0])
	if err != nil {
		return Lifted{}, err
	}
	servers, err := nearby.Resolve(words, saved)
	if err != nil {
		return Lifted{}, err
	}
	records, err := l.recordsOf(servers)
	if err != nil || len(records) == 0 {
		return Lifted{}, err
	}
	asking, err := l.asking(saved.Location, nearby)
	if err != nil {
		return Lifted{}, err
	}
	lifted := Lifted{From: registry.Location{Dir: hardfail.In(l.Session.Machine).Dir}}
	for _, record := range records {
		if err := asking.clears(ctx, record); err != nil {
			return Lifted{}, fmt.Errorf("cannot lift %s: %w", record.Identity.Labelled(record.Name), err)
		}
		if !slices.ContainsFunc(lifted.Denials, func(e registry.Entry) bool { return e.Identity == record.Identity }) {
			lifted.Denials = append(lifted.Denials, record.Denial())
		}
	}
	return lifted, l.forget(records)
}

// clearedWith returns the records that go with the failures that a registry is about to lift, each by its
// clean grade. One that stays does not hold that lift up, since it still keeps the server off every allowlist.
func (a liftAsking) clearedWith(ctx context.Context, denials []registry.Entry, clean []poller.Grade) ([]hardfail.Record, error) {
	var servers []standing.Named
	for _, denial := range denials {
		if denial.Failed() {
			servers = append(servers, standing.Named{Identity: denial.Identity})
		}
	}
	if len(servers) == 0 {
		return nil, nil
	}
	records, err := a.recordsOf(servers)
	if err != nil {
		return nil, err
	}
	var cleared []hardfail.Record
	for _, record := range records {
		// What a source has just answered is not asked again.
		if i := slices.IndexFunc(denials, record.PartOf); i >= 0 {
			err = a.doubt(record, clean[i])
		} else {
			err = a.clears(ctx, record)
		}
		if err != nil {
			a.Note("another hard fail of %s is still remembered: %v", record.Identity, err)
			continue
		}
		cleared = append(cleared, record)
	}
	return cleared, nil
}

// recordsOf returns the remembered hard fails of some servers, leaving out those that count only in another project.
func (l Lift) recordsOf(servers []standing.Named) ([]hardfail.Record, error) {
	records, err := hardfail.In(l.Session.Machine).Records()
	return slices.DeleteFunc(records, func(r hardfail.Record) bool {
		isOf := func(server standing.Named) bool {
			if server.Identity.IsZero() {
				return server.Name != "" && server.Name == r.Name
			}
			return r.Denial().Covers(server.Identity)
		}
		elsewhere := r.Project != "" && r.Project != l.Session.Machine.Project() && r.Project != l.places()[0].Project
		return elsewhere || !slices.ContainsFunc(servers, isOf)
	}), err
}

func (l Lift) forget(records []hardfail.Record) error {
	if l.DryRun {
		return nil
	}
	return hardfail.In(l.Session.Machine).Forget(records)
}

// clears returns why a record's source does not now find its server clean, or nil.
func (a liftAsking) clears(ctx context.Context, record hardfail.Record) error {
	failure := record.Denial()
	if record.ByHand && len(a.Sources.GradeFiles) == 0 {
		// The server may answer without the secret that it was graded with.
		failure.Source = record.Evidence.Source
	}
	clean, err := a.evidence(ctx, failure, record.Project)
	if err != nil && failure.Source != record.Denial().Source {
		return fmt.Errorf("%w; %s", err, sources.Kind(poller.SourceFile).HowToName)
	}
	if err != nil {
		return err
	}
	return a.doubt(record, clean)
}

// doubt returns why a clean grade from a file cannot clear a record, or nil.
func (a liftAsking) doubt(record hardfail.Record, clean poller.Grade) error {
	if clean.Source != poller.SourceFile {
		return nil
	}
	if a.filesFrom != "" && a.filesFrom != record.Project {
		project := a.Session.Machine.Tilde(a.filesFrom)
		return fmt.Errorf("the grade file came with %s, which you have not trusted; grade the server yourself", project)
	}
	if isBefore(clean.GradedAt, record.Evidence.GradedAt) {
		return errors.New("the clean grade is older than the hard fail; grade the server again")
	}
	return nil
}

// isBefore compares two times as grades spell them, and says no if either is not one.
func isBefore(a, b string) bool {
	first, firstErr := time.Parse(time.RFC3339, a)
	second, secondErr := time.Parse(time.RFC3339, b)
	return firstErr == nil && secondErr == nil && first.Before(second)
}
