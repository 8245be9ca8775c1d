package builtin

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/poller/builtin/probe"
	"github.com/doorman/doorman/registry/manifest"
)

// File grades a saved tools/list result, with any instructions, prompts and resources saved beside it.
func (g Grader) File(path string) (Result, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return Result{}, err
	}
	tools, err := manifest.Parse(text)
	if err != nil {
		return Result{}, fmt.Errorf("%s: %w", path, err)
	}
	// The file may be a bare result, or a whole JSON-RPC reply.
	var saved struct {
		savedResult
		Result savedResult `json:"result"`
	}
	if jsontext.Value(text).Kind() == '{' {
		if err := json.Unmarshal(text, &saved, manifest.Lenient()); err != nil {
			return Result{}, fmt.Errorf("%s: prompts, resources and resourceTemplates must be arrays, and nextCursor a string", path)
		}
	}
	var s subject
	saved.addTo(&s.listing)
	saved.Result.addTo(&s.listing)
	if saved.NextCursor != "" || saved.Result.NextCursor != "" {
		s.failure = errors.New("the file is one page of a longer list (it has a nextCursor); save all the pages' tools in one array")
	}
	for _, t := range tools.Tools {
		s.listing.Tools = append(s.listing.Tools, t.JSON)
	}
	return g.assess(s), nil
}

// savedResult is what a file may hold beside its tools.
type savedResult struct {
	Info         jsontext.Value   `json:"serverInfo"`
	Instructions jsontext.Value   `json:"instructions"`
	Prompts      []jsontext.Value `json:"prompts"`
	Resources    []jsontext.Value `json:"resources"`
	Templates    []jsontext.Value `json:"resourceTemplates"`
	NextCursor   string           `json:"nextCursor"`
}

func (r savedResult) addTo(l *probe.Listing) {
	l.Prompts = append(l.Prompts, r.Prompts...)
	l.Resources = append(l.Resources, r.Resources...)
	l.Templates = append(l.Templates, r.Templates...)
	if l.Info == nil {
		l.Info = r.Info
	}
	if l.Instructions == nil {
		l.Instructions = r.Instructions
	}
}
