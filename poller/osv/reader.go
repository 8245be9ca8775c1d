package osv

import (
	"context"
	"net/http"
	"sync/atomic"

	"github.com/doorman/doorman/poller/upstream"
)

// reader asks a service for many documents. It keeps going past a failure, since
// the next may reveal a hard fail, but not once the service is plainly down.
type reader struct {
	client   *upstream.Client
	failures atomic.Int64
	last     atomic.Pointer[error]
}

// connect returns a reader of a registry. One whose address cannot be used answers errInsecure.
func connect(address, accept string) *reader {
	client, err := upstream.New(address)
	if err != nil {
		return &reader{}
	}
	client.Header.Set("Accept", accept)
	return &reader{client: client}
}

func (r *reader) get(ctx context.Context, path string) (upstream.Reply, error) {
	if r.client == nil {
		return upstream.Reply{}, errInsecure
	}
	if r.failures.Load() >= upstream.MaxFailures {
		return upstream.Reply{}, *r.last.Load()
	}
	reply, err := r.client.Get(ctx, path)
	if err == nil && (reply.Status >= http.StatusInternalServerError || reply.Status == http.StatusTooManyRequests) {
		err = reply.Unexpected()
	}
	if err != nil {
		r.last.Store(&err)
		r.failures.Add(1)
	}
	return reply, err
}
