// Package probe asks an MCP server what it would show an agent. It lists tools,
// prompts and resources as raw JSON, and never calls, gets or reads one, except for an agent on a [Visit].
//
// The SDK supplies the HTTP transports and the message codec. Its client is not
// used, because typed listing drops tools and fields that an agent still sees.
package probe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/doorman/doorman/registry/manifest"
)

// Limits on what a server may send.
const (
	DefaultTimeout = 30 * time.Second
	MaxMessage     = 32 << 20
	MaxPages       = 1000
	// A whole listing may take this many times the bytes and the time of one reply.
	listingFactor = 4
)

var errTooLarge = errors.New("sent a reply larger than the limit of 32 MiB")

// Listing is everything that a server offered. After an error it holds what came before it.
type Listing struct {
	// Transport is stdio, http or sse, and Protocol the revision agreed on.
	Transport, Protocol string
	// Info and Instructions are as the server sent them, or nil.
	Info, Instructions jsontext.Value `json:",omitzero"`

	Tools, Prompts, Resources, Templates []jsontext.Value
	// ToolsRead is set once the last page of tools has come, whatever became of the other lists.
	ToolsRead bool
	// Undeclared is set if it serves tools without declaring them. Refused are the lists that it declares and does not serve.
	Undeclared bool
	Refused    []string
	// Noise counts the lines on a local server's output that were not messages.
	Noise int
}

// Mismatches says where the declared capabilities differ from what is served.
func (l Listing) Mismatches() []string {
	var mismatches []string
	if l.Undeclared {
		mismatches = append(mismatches, "serves tools without declaring them")
	}
	for _, method := range l.Refused {
		mismatches = append(mismatches, "does not serve "+method+", which it declares")
	}
	return mismatches
}

// page is one reply to any of the list methods.
type page struct {
	Tools      manifest.Entries `json:"tools"`
	Prompts    manifest.Entries `json:"prompts"`
	Resources  manifest.Entries `json:"resources"`
	Templates  manifest.Entries `json:"resourceTemplates"`
	NextCursor *string          `json:"nextCursor"`
}

// list reads all that an opened session offers.
func (s *session) list(ctx context.Context) (Listing, error) {
	whole := listingFactor * s.timeout
	ctx, cancel := context.WithTimeoutCause(ctx, whole, fmt.Errorf("did not finish listing within the limit of %s", whole))
	defer cancel()

	l := Listing{Protocol: s.protocol, Info: s.greeting.Info, Instructions: s.greeting.Instructions}
	declared := s.greeting.Capabilities
	// Clients ask for tools whether or not they are declared.
	var err error
	l.Tools, err = s.pages(ctx, "tools/list", func(p page) []jsontext.Value { return p.Tools })
	switch {
	case declared.Tools == nil && len(l.Tools) > 0:
		l.Undeclared = true
	case declared.Tools == nil && unimplemented(err):
		err = nil
	}
	if err != nil {
		return l, err
	}
	l.ToolsRead = true

	if declared.Prompts != nil {
		l.Prompts, err = s.pages(ctx, "prompts/list", func(p page) []jsontext.Value { return p.Prompts })
		if refused(err) {
			l.Refused = append(l.Refused, "prompts/list")
		} else if err != nil {
			return l, err
		}
	}
	if declared.Resources != nil {
		l.Resources, err = s.pages(ctx, "resources/list", func(p page) []jsontext.Value { return p.Resources })
		if refused(err) {
			l.Refused = append(l.Refused, "resources/list")
		} else if err != nil {
			return l, err
		}
		// Templates are optional, so to refuse them is no mismatch.
		l.Templates, err = s.pages(ctx, "resources/templates/list", func(p page) []jsontext.Value { return p.Templates })
		if err != nil && !refused(err) {
			return l, err
		}
	}
	return l, nil
}

// refused reports a list that the server would give to nobody, so that no agent reads it either.
// A list behind a login is not one: an agent may have that login.
func refused(err error) bool {
	_, answered := errors.AsType[*jsonrpc.Error](err)
	return !errors.Is(err, ErrLogin) && (answered || errors.Is(err, errNoList))
}

var errNoList = errors.New("the reply holds no list")

func unimplemented(err error) bool {
	refusal, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && refusal.Code == jsonrpc.CodeMethodNotFound || errors.Is(err, errNoList)
}

// pages reads every page of one list. With an error it returns the entries so far.
func (s *session) pages(ctx context.Context, method string, entries func(page) []jsontext.Value) ([]jsontext.Value, error) {
	var all []jsontext.Value
	var cursor *string
	for range MaxPages {
		raw, err := s.call(ctx, method, params{Cursor: cursor})
		if err != nil {
			return all, fmt.Errorf("%s: %w", method, err)
		}
		var p page
		err = json.Unmarshal(raw, &p, manifest.Lenient())
		listed := entries(p)
		onlyPage := cursor == nil && p.NextCursor == nil
		if err != nil || onlyPage && listed == nil {
			return all, fmt.Errorf("%s: %w", method, errNoList)
		}
		// An empty cursor is valid, but some servers mean the end by it and then start again.
		startsAgain := len(all) > 0 && len(listed) > 0 && bytes.Equal(listed[0], all[0])
		if cursor != nil && *cursor == "" && startsAgain {
			return all, nil
		}
		all = append(all, listed...)
		if len(all) > manifest.MaxTools {
			return all[:manifest.MaxTools], fmt.Errorf("%s: more than the limit of %d entries", method, manifest.MaxTools)
		}
		if p.NextCursor == nil {
			return all, nil
		}
		cursor = p.NextCursor
	}
	return all, fmt.Errorf("%s: more than the limit of %d pages", method, MaxPages)
}
