package scorecard

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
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
	rows []listed
	// withheld is why the service is not told of this server.
	withheld string

	newest []*record
	cited  map[loose]*record
	// fed is a failing row of the feed.
	fed *Audit
	// answered is set once every request has been.
	answered bool
}

// Grades implements poller.Source.
func (s Source) Grades(ctx context.Context, targets []poller.Target) ([]poller.Grade, error) {
	var rows []listed
	var listErr error
	if s.Owner != "" {
		rows, listErr = s.list(ctx, s.Owner)
	}
	inquiries, byIdentity, grades := gather(rows, targets)
	var feedErr error
	if listErr == nil && len(inquiries) > 0 {
		feedErr = s.readFeed(ctx, byIdentity)
	}
	askErr := s.askAll(ctx, inquiries)
	for _, q := range inquiries {
		grades = append(grades, q.grade(s.service.Address))
	}
	for i := range grades {
		grades[i].Source, grades[i].API = poller.SourceScorecard, s.service.Address
	}
	return grades, cmp.Or(listErr, askErr, feedErr)
}

// gather joins the owner's rows and the targets by identity. A row that names no server is answered at once.
func gather(rows []listed, targets []poller.Target) (inquiries []*inquiry, byIdentity map[identity.Identity]*inquiry, refused []poller.Grade) {
	byIdentity = make(map[identity.Identity]*inquiry, len(rows))
	about := func(id identity.Identity, urls ...string) *inquiry {
		q := byIdentity[id]
		if q == nil {
			q = &inquiry{id: id}
			byIdentity[id], inquiries = q, append(inquiries, q)
		}
		for _, address := range urls {
			if !slices.Contains(q.urls, address) {
				q.urls = append(q.urls, address)
			}
		}
		return q
	}
	for i, row := range rows {
		id, err := identity.FromURL(string(row.URL))
		if err != nil || id.Host() == "" || id.IsPattern() {
			name := fmt.Sprintf("row %d of the owner's list", i+1)
			refused = append(refused, poller.Grade{Name: name, Doubt: "it has no usable server URL"})
			continue
		}
		q := about(id, string(row.URL))
		q.rows = append(q.rows, row)
	}
	for _, target := range targets {
		switch id := target.Identity; {
		case id.Kind() != identity.Remote:
		case id.HasToken():
			about(id).withheld = "its URL holds a token, so it is not sent to the scorecard"
		case id.Private():
			about(id).withheld = "its host is private, so it is not sent to the scorecard"
		default:
			about(id, append(spellings(target), id.String())...)
		}
	}
	return inquiries, byIdentity, refused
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
		// Anyone may have any query audited, so only the URL itself speaks for a server.
		id, _ := identity.FromURL(audit.URL)
		spelling, _ := identity.Spelling(audit.URL)
		if q := byIdentity[id]; q != nil && q.fed == nil && audit.failed() && (spelling == audit.URL || slices.Contains(q.urls, audit.URL)) {
			q.fed = &audit
		}
	}
	return err
}

// askAll keeps going past a failed request, since the next may reveal a hard
// fail, but stops when the service is plainly down.
func (s Source) askAll(ctx context.Context, inquiries []*inquiry) error {
	errs := make([]error, len(inquiries))
	var next, failures atomic.Int64
	var workers sync.WaitGroup
	for range min(upstream.Concurrency, len(inquiries)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(inquiries)) && failures.Load() < upstream.Concurrency; i = next.Add(1) - 1 {
				if errs[i] = s.ask(ctx, inquiries[i]); errs[i] != nil {
					failures.Add(1)
				}
			}
		})
	}
	workers.Wait()
	return cmp.Or(errs...)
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
			q.cited = map[loose]*record{}
		}
		q.cited[row.AuditID] = audit
	}
	q.answered = true
	return nil
}

// audit returns the audit of an id, if it has been read.
func (q *inquiry) audit(id loose) *record {
	if i := slices.IndexFunc(q.newest, func(r *record) bool { return r.ID == string(id) }); i >= 0 {
		return q.newest[i]
	}
	return q.cited[id]
}
