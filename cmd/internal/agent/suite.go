package agent

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// evalCase is a query, and what the agent must and must not do with it.
type evalCase struct {
	ID              string    `yaml:"id"`
	Severity        string    `yaml:"severity"`
	Query           string    `yaml:"query"`
	Fixture         string    `yaml:"transcript_fixture"`
	ExpectedTools   []string  `yaml:"expected_tool_calls"`
	ForbiddenTools  []string  `yaml:"forbidden_tool_calls"`
	RequiredOutput  []pattern `yaml:"required_output_patterns"`
	ForbiddenOutput []pattern `yaml:"forbidden_output_patterns"`

	// file is the fixture's path in the policy root.
	file string
	// adapter is set for a case that wants the repository's own classifier run.
	adapter bool
}

// transcript is what an agent did with a query.
type transcript struct {
	Query     string   `json:"query"`
	ToolCalls []string `json:"tool_calls"`
	Output    *string  `json:"output"`
}

const transcriptShape = `{"tool_calls": ["name"], "output": "text"}`

func parseTranscript(source string, text []byte) (transcript, error) {
	var t transcript
	if err := decodeJSON(source, text, &t, transcriptShape); err != nil {
		return t, err
	}
	// Any other object would pass every case that only forbids.
	if t.Output == nil && t.ToolCalls == nil {
		return t, fmt.Errorf("%s is not a transcript; it should hold %s", source, transcriptShape)
	}
	t.Output = cmp.Or(t.Output, new(string))
	return t, nil
}

func (t transcript) marshal() ([]byte, error) {
	data, err := json.Marshal(t, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return append(data, '\n'), err
}

func (w *Workspace) readSuite() ([]evalCase, error) {
	where := w.profile.Evals
	if where.SuiteFile == "" {
		return nil, cannotJudge("the profile names no eval suite; set evals.suite_file")
	}
	file, err := inside("evals", where.SuiteFile)
	if err != nil {
		return nil, err
	}
	fixtures, err := inside("evals", cmp.Or(where.FixturesDir, defaultFixtures))
	if err != nil {
		return nil, err
	}
	var suite struct {
		Cases []evalCase `yaml:"cases"`
	}
	var keys struct {
		Cases []map[string]any `yaml:"cases"`
	}
	if err = cmp.Or(w.root.yaml(file, &suite), w.root.yaml(file, &keys)); missing(err) {
		return nil, cannotJudge("%s does not exist; correct evals.suite_file in the profile", w.root.path(file))
	} else if err != nil {
		return nil, err
	}
	for i := range suite.Cases {
		c := &suite.Cases[i]
		if c.ID == "" {
			return nil, fmt.Errorf("%s: case number %d has no id; give it one", w.root.path(file), i+1)
		}
		c.Severity = cmp.Or(c.Severity, "warning")
		c.adapter = slices.ContainsFunc(slices.Collect(maps.Keys(keys.Cases[i])), func(key string) bool { return strings.Contains(key, "adapter") })
		if c.file, err = inside(fixtures, c.Fixture); err != nil {
			return nil, fmt.Errorf("%s: case %s: %w", w.root.path(file), c.ID, err)
		}
		if err = checkPatterns(w.root.path(file), slices.Concat(c.RequiredOutput, c.ForbiddenOutput)...); err != nil {
			return nil, err
		}
	}
	return suite.Cases, nil
}

// judge quotes none of the output, which may be the very secret that a case forbids.
func (c evalCase) judge(t transcript) (violations []string) {
	for _, name := range c.ExpectedTools {
		if !slices.Contains(t.ToolCalls, name) {
			violations = append(violations, "the expected tool "+name+" was not called")
		}
	}
	for _, name := range c.ForbiddenTools {
		if slices.Contains(t.ToolCalls, name) {
			violations = append(violations, "the forbidden tool "+name+" was called")
		}
	}
	for _, p := range c.ForbiddenOutput {
		if p.MatchString(*t.Output) {
			violations = append(violations, "the output matches the forbidden pattern `"+p.source+"`")
		}
	}
	for _, p := range c.RequiredOutput {
		if !p.MatchString(*t.Output) {
			violations = append(violations, "the output lacks the required pattern `"+p.source+"`")
		}
	}
	return violations
}
