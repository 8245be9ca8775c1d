package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// evalCase is a query, and what the agent must and must not do with it.
type evalCase struct {
	ID              string    `yaml:"id"`
	Severity        Severity  `yaml:"severity"`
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

func (w *Workspace) readSuite() ([]evalCase, error) {
	where := w.profile.Evals
	if where.SuiteFile == "" {
		return nil, violationf("the profile names no eval suite; set evals.suite_file")
	}
	file, err := pathInside("evals", where.SuiteFile)
	if err != nil {
		return nil, err
	}
	fixtures, err := pathInside("evals", cmp.Or(where.FixturesDir, defaultFixtures))
	if err != nil {
		return nil, err
	}
	cases, err := w.decodeCases(file)
	if isMissing(err) {
		return nil, violationf("%s does not exist; correct evals.suite_file in the profile", w.root.path(file))
	}
	if err != nil {
		return nil, err
	}
	for i := range cases {
		c := &cases[i]
		if c.ID == "" {
			return nil, fmt.Errorf("%s: case number %d has no id; give it one", w.root.path(file), i+1)
		}
		c.Severity = cmp.Or(c.Severity, severityWarning)
		c.file, err = pathInside(fixtures, c.Fixture)
		if err != nil {
			return nil, fmt.Errorf("%s: case %s: %w", w.root.path(file), c.ID, err)
		}
		if err := checkPatterns(w.root.path(file), slices.Concat(c.RequiredOutput, c.ForbiddenOutput)...); err != nil {
			return nil, err
		}
	}
	return cases, nil
}

// decodeCases reads the suite a second time for its keys, since any key with "adapter" in it asks for one.
func (w *Workspace) decodeCases(file string) ([]evalCase, error) {
	var suite struct {
		Cases []evalCase `yaml:"cases"`
	}
	if err := w.root.readYAML(file, &suite); err != nil {
		return nil, err
	}
	var untyped struct {
		Cases []map[string]any `yaml:"cases"`
	}
	if err := w.root.readYAML(file, &untyped); err != nil {
		return nil, err
	}
	for i := range suite.Cases {
		for key := range untyped.Cases[i] {
			if strings.Contains(key, "adapter") {
				suite.Cases[i].adapter = true
			}
		}
	}
	return suite.Cases, nil
}

func (c evalCase) result(status Status, violations ...string) CaseResult {
	return CaseResult{ID: c.ID, Severity: c.Severity, Status: status, Violations: violations}
}

// check quotes none of the output, which may be the very secret that a case forbids.
func (c evalCase) check(t transcript) CaseResult {
	var violations []string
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
	if len(violations) > 0 {
		return c.result(Fail, violations...)
	}
	return c.result(Pass)
}
