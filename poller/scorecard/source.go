package scorecard

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/poller/upstream"
)

// Source grades remote servers by a service's audits, and adds the servers on one owner's list.
type Source struct {
	*Client
	// Owner may be "", for no list.
	Owner string
}

// Name implements poller.Source.
func (Source) Name() string { return poller.SourceScorecard }

// inquiry is everything to ask, and everything learnt, about one identity.
type inquiry struct {
	id identity.Identity
	// urls are the exact strings to ask about: to the service, /mcp and /mcp/ are two servers.
	urls []string
	rows []listRow
	// withheld is why the service is not told of this server.
	withheld string

	// newest has the latest audit of each URL that has one, and cited the other audits that its rows cite.
	newest []*record
	cited  map[lenientString]*record
	// feedFailure is a failing row of the feed.
	feedFailure *Audit
	// answered is set once every request has been.
	answered bool
}

// Grades implements poller.Source.
func (s Source) Grades(ctx context.Context, targets []poller.Target) ([]poller.Grade, error) {
	var rows []listRow
	var listErr error
	if s.Owner != "" {
		rows, listErr = s.list(ctx, s.Owner)
	}
	all := inquiries{byIdentity: map[identity.Identity]*inquiry{}}
	grades := all.addRows(rows)
	all.addTargets(targets)
	var feedErr error
	if listErr == nil && len(all.inOrder) > 0 {
		feedErr = s.readFeed(ctx, all.byIdentity)
	}
	askErr := s.askAll(ctx, all.inOrder)
	for _, q := range all.inOrder {
		grades = append(grades, q.grade(s.service.Address))
	}
	for i := range grades {
		grades[i].Source = poller.SourceScorecard
		grades[i].API = s.service.Address
	}
	return grades, cmp.Or(listErr, askErr, feedErr)
}

// inquiries joins the owner's rows and the targets by identity.
type inquiries struct {
	inOrder    []*inquiry
	byIdentity map[identity.Identity]*inquiry
}

// add returns the inquiry about an identity, with these URLs among its own.
func (all *inquiries) add(id identity.Identity, urls ...string) *inquiry {
	q := all.byIdentity[id]
	if q == nil {
		q = &inquiry{id: id}
		all.byIdentity[id] = q
		all.inOrder = append(all.inOrder, q)
	}
	for _, address := range urls {
		if !slices.Contains(q.urls, address) {
			q.urls = append(q.urls, address)
		}
	}
	return q
}

// addRows returns a grade for each row that names no server, since there is nothing to ask about it.
func (all *inquiries) addRows(rows []listRow) (unusable []poller.Grade) {
	for i, row := range rows {
		id, err := identity.FromURL(string(row.URL))
		if err != nil || id.Host() == "" || id.IsPattern() {
			name := fmt.Sprintf("row %d of the owner's list", i+1)
			unusable = append(unusable, poller.Grade{Name: name, Doubt: "it has no usable server URL"})
			continue
		}
		q := all.add(id, string(row.URL))
		q.rows = append(q.rows, row)
	}
	return unusable
}

func (all *inquiries) addTargets(targets []poller.Target) {
	for _, target := range targets {
		id := target.Identity
		if id.Kind() != identity.Remote {
			continue
		}
		switch {
		case id.HasToken():
			all.add(id).withheld = "its URL holds a token, so it is not sent to the scorecard"
		case id.Private():
			all.add(id).withheld = "its host is private, so it is not sent to the scorecard"
		default:
			all.add(id, append(spellings(target), id.String())...)
		}
	}
}

// spellings returns those of a target's URLs that are its own, without login or query: a registry may be edited by hand.
func spellings(target poller.Target) []string {
	var own []string
	for _, address := range target.URLs {
		spelling, _ := identity.Spelling(address)
		if id, _ := identity.FromURL(spelling); id == target.Identity {
			own = append(own, spelling)
		}
	}
	return own
}

// readFeed looks for failures that asking by URL would miss: that gives the
// audit created last, and the feed the one completed last, under any spelling.
func (s Source) readFeed(ctx context.Context, byIdentity map[identity.Identity]*inquiry) error {
	audits, status, err := s.feed(ctx)
	if status == http.StatusNotFound {
		return nil
	}
	for _, audit := range audits {
		id, _ := identity.FromURL(audit.URL)
		q := byIdentity[id]
		if q == nil || q.feedFailure != nil || !audit.failed() {
			continue
		}
		// Anyone may have a URL audited with any query, so such an audit counts only if we ask by that very URL.
		spelling, _ := identity.Spelling(audit.URL)
		if spelling == audit.URL || slices.Contains(q.urls, audit.URL) {
			q.feedFailure = &audit
		}
	}
	return err
}

// askAll keeps going past a failed request, since the next may reveal a hard
// fail, but stops when the service is plainly down.
func (s Source) askAll(ctx context.Context, all []*inquiry) error {
	var failures atomic.Int64
	return upstream.Each(all, func(q *inquiry) error {
		if failures.Load() >= upstream.MaxFailures {
			return nil
		}
		err := s.ask(ctx, q)
		if err != nil {
			failures.Add(1)
		}
		return err
	})
}

func (s Source) ask(ctx context.Context, q *inquiry) error {
	for _, address := range q.urls {
		audit, err := s.newest(ctx, address)
		if err != nil {
			return err
		}
		if audit != nil {
			q.newest = append(q.newest, audit)
		}
	}
	for _, row := range q.rows {
		if row.AuditID == "" || q.audit(row.AuditID) != nil {
			continue
		}
		audit, err := s.cited(ctx, string(row.AuditID))
		if err != nil {
			return err
		}
		if q.cited == nil {
			q.cited = map[lenientString]*record{}
		}
		q.cited[row.AuditID] = audit
	}
	q.answered = true
	return nil
}

// audit returns the audit of an id, if it has been read.
func (q *inquiry) audit(id lenientString) *record {
	if i := slices.IndexFunc(q.newest, func(r *record) bool { return r.ID == string(id) }); i >= 0 {
		return q.newest[i]
	}
	return q.cited[id]
}
