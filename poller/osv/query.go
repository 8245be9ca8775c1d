package osv

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller/upstream"
	"github.com/doorman/doorman/registry"
)

// Limits on asking.
const (
	batchSize = 1000
	maxPages  = 1000
	// maxRejected is how many queries may be refused before the service itself is at fault.
	maxRejected = 25
)

type packageName struct {
	Name      string `json:"name"`
	Ecosystem string `json:"ecosystem"`
}

type query struct {
	Package   packageName `json:"package"`
	Version   string      `json:"version"`
	PageToken string      `json:"page_token,omitempty"`
}

func newQuery(id identity.Identity, version string) query {
	kind, name := id.Package()
	if kind == "pypi" {
		kind = "PyPI"
	}
	return query{Package: packageName{Name: name, Ecosystem: kind}, Version: version}
}

// answer is the advisories for one version.
type answer struct {
	query query
	ids   []string
	// complete is set after the last page, and rejected if the query was refused.
	complete, rejected bool
}

// queryAll fills in the answers, page by page.
func (s Source) queryAll(ctx context.Context, open []*answer) error {
	rejected := 0
	for page := 0; len(open) > 0; page++ {
		if page == maxPages {
			return errors.New(s.service.Address + ": a query has more than the limit of 1,000 pages")
		}
		for batch := range slices.Chunk(open, batchSize) {
			if err := s.queryBatch(ctx, batch, &rejected); err != nil {
				return err
			}
		}
		open = slices.DeleteFunc(slices.Clone(open), func(a *answer) bool { return a.complete || a.rejected })
	}
	return nil
}

// queryBatch reads one page of each answer. One bad query has a whole batch refused, so it then asks for each half.
func (s Source) queryBatch(ctx context.Context, batch []*answer, rejected *int) error {
	queries := make([]query, len(batch))
	for i, a := range batch {
		queries[i] = a.query
	}
	reply, err := s.service.Post(ctx, "/v1/querybatch", map[string][]query{"queries": queries})
	if err != nil {
		return err
	}
	if reply.Status == http.StatusBadRequest && *rejected < maxRejected {
		if len(batch) == 1 {
			batch[0].rejected = true
			*rejected++
			return nil
		}
		if err := s.queryBatch(ctx, batch[:len(batch)/2], rejected); err != nil {
			return err
		}
		return s.queryBatch(ctx, batch[len(batch)/2:], rejected)
	}
	var body struct {
		Results []struct {
			Vulns []struct {
				ID string `json:"id"`
			} `json:"vulns"`
			NextPageToken string `json:"next_page_token"`
		} `json:"results"`
	}
	if err := reply.Decode(&body); err != nil {
		return err
	}
	if len(body.Results) != len(batch) {
		return reply.Unexpected()
	}
	for i, result := range body.Results {
		a := batch[i]
		if result.NextPageToken != "" && result.NextPageToken == a.query.PageToken {
			return reply.Errorf("it gives the same page again and again")
		}
		for _, vuln := range result.Vulns {
			a.ids = append(a.ids, vuln.ID)
		}
		a.query.PageToken = result.NextPageToken
		a.complete = result.NextPageToken == ""
	}
	return nil
}

// readRecords fetches each advisory once. One that cannot be read is still known by its id.
func (s Source) readRecords(ctx context.Context, answers []*answer, records map[string]*record) error {
	// Reports of malware are read first, in case the service goes down.
	var first, rest []*record
	for _, a := range answers {
		a.ids = registry.Union(a.ids)
		for _, id := range a.ids {
			if records[id] != nil {
				continue
			}
			r := &record{id: id}
			records[id] = r
			if r.malicious() {
				first = append(first, r)
			} else {
				rest = append(rest, r)
			}
		}
	}
	service := reader{client: s.service}
	return upstream.Each(append(first, rest...), func(r *record) error {
		reply, err := service.get(ctx, "/v1/vulns/"+url.PathEscape(r.id))
		if err != nil || reply.Status == http.StatusNotFound {
			return err
		}
		return reply.Decode(r)
	})
}
