package probe

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/registry/manifest"
)

// Modern is the protocol revision that has no handshake.
const Modern = "2026-07-28"

// legacy lists the revisions that open with initialize, newest first.
var legacy = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

// Options are what remote and local probes share.
type Options struct {
	// Timeout bounds the wait for each reply; zero means DefaultTimeout.
	Timeout time.Duration
	// Secrets are the credentials that the server is given. They are masked in all that it sends back.
	Secrets []string
	// Private is other text that it is given, such as arguments. It is masked in its log.
	Private []string
	// Visit is for a server that an agent is to call, and else nil.
	Visit *Visit
}

func (o Options) timeout() time.Duration { return cmp.Or(o.Timeout, DefaultTimeout) }

// timeoutError is a wait that reached its limit.
type timeoutError time.Duration

func (e timeoutError) Error() string {
	return fmt.Sprintf("no reply within the limit of %s", time.Duration(e))
}

// ErrTimeout matches the error of a server that did not reply in time.
var ErrTimeout = errors.New("no reply in time")

func (timeoutError) Is(target error) bool { return target == ErrTimeout }

func within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, timeoutError(limit))
}

// wire carries messages to one server and back.
type wire interface {
	Read(context.Context) (jsonrpc.Message, error)
	Write(context.Context, jsonrpc.Message) error
}

// session is one conversation, with one request in flight at a time.
type session struct {
	wire    wire
	timeout time.Duration
	secrets []string
	visit   *Visit
	lastID  int
	// received counts the bytes of all the results so far.
	received int
	protocol string
	greeting greeting
	// agreed, if set, is told the revision as soon as there is one.
	agreed func(protocol string)
}

// greeting is the reply to initialize or server/discover.
type greeting struct {
	Protocol     string         `json:"protocolVersion"`
	Supported    []string       `json:"supportedVersions"`
	Info         jsontext.Value `json:"serverInfo"`
	Instructions jsontext.Value `json:"instructions"`
	Capabilities struct {
		Tools     any `json:"tools"`
		Prompts   any `json:"prompts"`
		Resources any `json:"resources"`
	} `json:"capabilities"`
	Meta struct {
		Info jsontext.Value `json:"io.modelcontextprotocol/serverInfo"`
	} `json:"_meta"`
}

type params struct {
	Cursor       *string        `json:"cursor,omitzero"`
	Protocol     string         `json:"protocolVersion,omitzero"`
	Capabilities jsontext.Value `json:"capabilities,omitzero"`
	Client       jsontext.Value `json:"clientInfo,omitzero"`
	Meta         jsontext.Value `json:"_meta,omitzero"`
	// Others are those of an agent's request.
	Others jsontext.Value `json:",embed"`
}

const (
	clientInfo = `{"name":"doorman","version":"1"}`
	modernMeta = `{"io.modelcontextprotocol/protocolVersion":"` + Modern + `",` +
		`"io.modelcontextprotocol/clientCapabilities":{},"io.modelcontextprotocol/clientInfo":` + clientInfo + `}`
)

// open starts with initialize, which every server answers, if only to refuse it.
// Some older servers hang or exit on a first message that they do not know.
func (s *session) open(ctx context.Context) error {
	err := s.initialize(ctx, legacy[0])
	refusal, answered := errors.AsType[*jsonrpc.Error](err)
	if !answered || errors.Is(err, ErrLogin) {
		return err
	}
	var offer struct {
		Supported []string `json:"supported"`
	}
	_ = json.Unmarshal(refusal.Data, &offer)
	for _, older := range legacy[1:] {
		if slices.Contains(offer.Supported, older) {
			return s.initialize(ctx, older)
		}
	}
	if s.discover(ctx) == nil {
		return nil
	}
	return err
}

func (s *session) initialize(ctx context.Context, protocol string) error {
	hello := params{Protocol: protocol, Capabilities: []byte("{}"), Client: []byte(clientInfo)}
	if s.visit != nil {
		hello.Capabilities = []byte(`{"roots":{}}`)
	}
	if err := s.greet(ctx, "initialize", hello); err != nil {
		return err
	}
	if !slices.Contains(legacy, s.greeting.Protocol) && s.greeting.Protocol != Modern {
		return fmt.Errorf("speaks protocol revision %.40q, which doorman does not know", s.greeting.Protocol)
	}
	s.protocol = s.greeting.Protocol
	if s.agreed != nil {
		s.agreed(s.protocol)
	}
	return cause(ctx, s.wire.Write(ctx, &jsonrpc.Request{Method: "notifications/initialized"}))
}

func (s *session) discover(ctx context.Context) error {
	s.protocol = Modern
	if err := s.greet(ctx, "server/discover", params{}); err != nil {
		return err
	}
	if !slices.Contains(s.greeting.Supported, Modern) {
		return errors.New("does not speak " + Modern)
	}
	if s.greeting.Info == nil {
		s.greeting.Info = s.greeting.Meta.Info
	}
	return nil
}

func (s *session) greet(ctx context.Context, method string, p params) error {
	raw, err := s.call(ctx, method, p)
	if err != nil {
		return err
	}
	if json.Unmarshal(raw, &s.greeting, manifest.Lenient()) != nil {
		return fmt.Errorf("sent a malformed reply to %s", method)
	}
	return nil
}

func (s *session) call(ctx context.Context, method string, p params) (jsontext.Value, error) {
	ctx, cancel := within(ctx, s.timeout)
	defer cancel()
	if s.protocol == Modern {
		p.Meta = []byte(modernMeta)
	}
	raw, err := json.Marshal(p, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	s.lastID++
	id, _ := jsonrpc.MakeID(float64(s.lastID))
	err = s.wire.Write(ctx, &jsonrpc.Request{ID: id, Method: method, Params: raw})
	for err == nil && ctx.Err() == nil {
		var message jsonrpc.Message
		message, err = s.wire.Read(ctx)
		switch m := message.(type) {
		case *jsonrpc.Response:
			if m.ID == id {
				return s.result(m)
			}
		case *jsonrpc.Request:
			if m.IsCall() {
				err = s.wire.Write(ctx, s.answer(m))
			}
		}
	}
	return nil, cause(ctx, cmp.Or(err, ctx.Err()))
}

// cause prefers the reason why ctx ended to the error that this provoked.
func cause(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (s *session) result(r *jsonrpc.Response) (jsontext.Value, error) {
	if r.Error != nil {
		return nil, fmt.Errorf("the server answered: %w", r.Error)
	}
	s.received += len(r.Result)
	if s.received > listingFactor*MaxMessage {
		return nil, errors.New("sent more than the limit of 128 MiB in all")
	}
	raw := []byte(r.Result)
	if len(s.secrets) == 0 {
		return raw, nil
	}
	// Reformatting gives each string one spelling, so that no escape hides a secret.
	raw, err := jsontext.AppendFormat(nil, raw, manifest.Lenient())
	for _, secret := range s.secrets {
		quoted, _ := jsontext.AppendQuote(nil, secret)
		raw = bytes.ReplaceAll(raw, quoted[1:len(quoted)-1], []byte(secrets.Mask))
	}
	return raw, err
}

// answer replies to a server's own request. A probe offers no model or user, and a root only on a visit.
func (s *session) answer(r *jsonrpc.Request) *jsonrpc.Response {
	switch {
	case r.Method == "ping":
		return &jsonrpc.Response{ID: r.ID, Result: []byte("{}")}
	case r.Method == "roots/list" && s.visit != nil:
		return &jsonrpc.Response{ID: r.ID, Result: s.visit.roots()}
	}
	return &jsonrpc.Response{ID: r.ID, Error: &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "method not found"}}
}
