// Package scorecard reads grades from a scorecard service. It never queues an
// audit, because that publishes the server's URL.
package scorecard

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/poller/upstream"
	"github.com/doorman/doorman/registry"
)

// Client reads one scorecard service.
type Client struct{ service *upstream.Client }

// NewClient returns a client for the service at an address.
func NewClient(api string) (*Client, error) {
	service, err := upstream.New(api)
	return &Client{service}, err
}

// Audit is one grading of one exact URL: a row of the feed, or an audit's own record.
type Audit struct {
	ID  string `json:"audit_id"`
	URL string `json:"server_url"`
	// Name is the server's own, untrusted.
	Name     string          `json:"server_name"`
	Band     registry.Band   `json:"grade"`
	Score    *float64        `json:"score"`
	HardFail registry.Reason `json:"hard_fail"`
	Layers   registry.Layers `json:"layers"`
	Model    string          `json:"model"`
	// Only the feed has these three.
	GradedAt   string `json:"graded_at"`
	SelfGraded bool   `json:"self_graded"`
	Fixture    bool   `json:"is_fixture"`
}

func (a Audit) failed() bool { return registry.Fails(a.Band, a.HardFail) }

// record is an audit as /grade gives it.
type record struct {
	Audit          `json:",embed"`
	Status         string `json:"status"`
	EvidenceSHA256 string `json:"evidence_sha256"`
	CompletedAt    string `json:"completed_at"`
	Stale          bool   `json:"stale"`
	Detail         struct {
		HardFail     registry.Reason `json:"hard_fail"`
		FailureModes []string        `json:"worst_failure_modes"`
		Partial      *struct {
			Reason string `json:"reason"`
		} `json:"static_partial"`
	} `json:"grade_json"`
}

// listRow is a row of an owner's list. Nothing keeps that list sound or current,
// so a field of the wrong type spoils only its row.
type listRow struct {
	URL      lenientString   `json:"server_url"`
	Band     lenientString   `json:"grade"`
	AuditID  lenientString   `json:"audit_id"`
	HardFail registry.Reason `json:"hard_fail"`
	denied   bool
}

// lenientString is a string, or "" for any other value.
type lenientString string

func (l *lenientString) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if in.PeekKind() != '"' {
		return in.SkipValue()
	}
	return json.UnmarshalDecode(in, (*string)(l))
}

// FeedLimit is the most rows that the feed gives. It cannot page, so a feed of this length is cut short.
const FeedLimit = 200

// Feed returns the newest audits, newest first.
func (c *Client) Feed(ctx context.Context) ([]Audit, error) {
	audits, _, err := c.feed(ctx)
	return audits, err
}

func (c *Client) feed(ctx context.Context) (audits []Audit, status int, err error) {
	reply, err := c.service.Get(ctx, "/feed?limit="+strconv.Itoa(FeedLimit))
	if err != nil {
		return nil, 0, err
	}
	var feed struct {
		Candidates []Audit `json:"candidates"`
	}
	err = reply.Decode(&feed)
	if err == nil && feed.Candidates == nil {
		err = reply.Unexpected()
	}
	return feed.Candidates, reply.Status, err
}

func (c *Client) list(ctx context.Context, owner string) ([]listRow, error) {
	reply, err := c.service.Get(ctx, "/allowlist/"+url.PathEscape(owner))
	if err != nil {
		return nil, err
	}
	var lists struct {
		Allow []listRow     `json:"allow"`
		Deny  []listRow     `json:"deny"`
		Error lenientString `json:"error"`
	}
	if err := reply.Decode(&lists); err != nil {
		return nil, err
	}
	if lists.Allow == nil || lists.Deny == nil || lists.Error != "" {
		return nil, reply.Unexpected()
	}
	for i := range lists.Deny {
		lists.Deny[i].denied = true
	}
	return append(lists.Allow, lists.Deny...), nil
}

// newest returns the latest complete audit of an exact URL, or nil if it was never graded.
func (c *Client) newest(ctx context.Context, address string) (*record, error) {
	reply, err := c.service.Get(ctx, "/grade?server="+url.QueryEscape(address))
	if err != nil {
		return nil, err
	}
	// A wrong path is a 404 too, but lacks this field.
	var never struct {
		Graded *bool `json:"graded"`
	}
	if reply.Status == http.StatusNotFound && json.Unmarshal(reply.Body, &never) == nil && never.Graded != nil {
		return nil, nil
	}
	return decodeRecord(reply)
}

// cited returns the audit of an id, or nil if there is none.
func (c *Client) cited(ctx context.Context, id string) (*record, error) {
	reply, err := c.service.Get(ctx, "/grade/"+url.PathEscape(id))
	if err != nil || reply.Status == http.StatusNotFound {
		return nil, err
	}
	return decodeRecord(reply)
}

func decodeRecord(reply upstream.Reply) (*record, error) {
	var r record
	if err := reply.Decode(&r); err != nil {
		return nil, err
	}
	if r.ID == "" {
		return nil, reply.Unexpected()
	}
	if r.HardFail == "" {
		r.HardFail = r.Detail.HardFail
	}
	return &r, nil
}
