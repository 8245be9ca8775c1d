package probe

import (
	"context"
	"errors"
	"net/url"
	"path/filepath"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/doorman/doorman/poller/sandbox"
	"github.com/doorman/doorman/registry/manifest"
)

// Visit keeps a server running once it has been listed, so that an agent can call it.
type Visit struct {
	// Folder is where the agent works. The server shares it, and is told of it as its one root.
	Folder string
	// Use is given the whole listing. The server is stopped when it returns.
	Use func(ctx context.Context, listing Listing, call Caller)
}

// Caller sends the server one request, after any that is under way, and returns its result or its refusal.
// The server's credentials are masked in both.
type Caller func(ctx context.Context, method string, params jsontext.Value) (jsontext.Value, error)

// Box returns a server's box with what a visit adds to it: the network and the agent's folder.
func (v *Visit) Box(spec sandbox.Spec) sandbox.Spec {
	spec.Online = true
	spec.Writable = []string{v.Folder}
	return spec
}

func (v *Visit) roots() []byte {
	type root struct {
		URI string `json:"uri"`
	}
	// On Windows the path is /C:/Users/….
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(v.Folder), "/")}
	result, _ := json.Marshal(map[string][]root{"roots": {{URI: address.String()}}})
	return result
}

// listAndVisit lists a server, and then hands it to the session's visitor, if it has one.
func (s *session) listAndVisit(ctx context.Context) (Listing, error) {
	l, err := s.list(ctx)
	if err != nil || s.visit == nil {
		return l, err
	}
	var oneAtATime sync.Mutex
	s.visit.Use(ctx, l, func(ctx context.Context, method string, raw jsontext.Value) (jsontext.Value, error) {
		var p params
		if len(raw) > 0 {
			if err := json.Unmarshal(raw, &p, manifest.Lenient()); err != nil {
				return nil, err
			}
		}
		// The agent's revision and progress token mean nothing in this session.
		p.Meta = nil
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		result, err := s.call(ctx, method, p)
		if err == nil {
			return result, nil
		}
		refusal := &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: Masked(err.Error(), s.secrets)}
		if own, answered := errors.AsType[*jsonrpc.Error](err); answered {
			refusal = &jsonrpc.Error{Code: own.Code, Message: Masked(own.Message, s.secrets)}
		}
		return nil, refusal
	})
	return l, nil
}
