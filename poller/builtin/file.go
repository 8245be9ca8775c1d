package builtin

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/internal/file/textfile"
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
	type parts struct {
		Info         jsontext.Value   `json:"serverInfo"`
		Instructions jsontext.Value   `json:"instructions"`
		Prompts      []jsontext.Value `json:"prompts"`
		Resources    []jsontext.Value `json:"resources"`
		Templates    []jsontext.Value `json:"resourceTemplates"`
		NextCursor   string           `json:"nextCursor"`
	}
	var saved struct {
		parts
		Result *parts `json:"result"`
	}
	if jsontext.Value(text).Kind() == '{' && json.Unmarshal(text, &saved, manifest.Lenient()) != nil {
		return Result{}, fmt.Errorf("%s: prompts, resources and resourceTemplates must be arrays, and nextCursor a string", path)
	}
	var s subject
	for _, p := range []*parts{&saved.parts, cmp.Or(saved.Result, &parts{})} {
		l := &s.listing
		l.Prompts, l.Resources, l.Templates = append(l.Prompts, p.Prompts...), append(l.Resources, p.Resources...), append(l.Templates, p.Templates...)
		if l.Info == nil {
			l.Info = p.Info
		}
		if l.Instructions == nil {
			l.Instructions = p.Instructions
		}
		if p.NextCursor != "" {
			s.failure = errors.New("the file is one page of a longer list (it has a nextCursor); save all the pages' tools in one array")
		}
	}
	for _, t := range tools.Tools {
		s.listing.Tools = append(s.listing.Tools, t.JSON)
	}
	return g.assess(s), nil
}
