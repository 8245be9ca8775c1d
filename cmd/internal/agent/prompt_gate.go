package agent

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/doorman/doorman/cmd/internal/agent/python"
	"github.com/doorman/doorman/internal/secrets"
)

const promptPolicyFile = "policies/prompt_policy.yaml"

type promptPolicy struct {
	Forbidden     []phraseRule `yaml:"forbidden_patterns"`
	Required      []phraseRule `yaml:"required_patterns"`
	MaxLength     int          `yaml:"max_length_chars"`
	RequireReview boolean      `yaml:"require_reviewer_log_on_change"`
}

type phraseRule struct {
	Pattern pattern `yaml:"pattern"`
	Reason  string  `yaml:"reason"`
}

func (r phraseRule) String() string {
	return strings.TrimSuffix("`"+r.Pattern.source+"`: "+strings.TrimSpace(r.Reason), ": ")
}

// PromptDetails are the details of the prompt gate.
type PromptDetails struct {
	SourceFile   string  `json:"source_file"`
	VariableName string  `json:"variable_name"`
	Length       int     `json:"extracted_length"`
	BaselineFile *string `json:"baseline_file"`
	Changed      bool    `json:"changed_from_baseline"`
	SHA256       string  `json:"prompt_sha256"`
	Preview      string  `json:"extracted_prompt_preview"`
	// DynamicStatements are where the prompt gets text that SHA256 leaves out and DynamicSHA256 covers.
	DynamicStatements []string `json:"dynamic_statements"`
	DynamicSHA256     string   `json:"dynamic_sha256,omitempty"`
}

func (w *Workspace) readPromptPolicy() (promptPolicy, error) {
	policy := promptPolicy{RequireReview: true}
	if err := w.root.readPolicy(promptPolicyFile, &policy); err != nil {
		return policy, err
	}
	for _, rule := range slices.Concat(policy.Forbidden, policy.Required) {
		if err := checkPatterns(w.root.path(promptPolicyFile), rule.Pattern); err != nil {
			return policy, err
		}
	}
	if own := w.profile.Prompt.MaxLength; own != nil {
		policy.MaxLength = *own
	}
	return policy, nil
}

func (w *Workspace) checkPrompt(r *Result) error {
	policy, err := w.readPromptPolicy()
	if err != nil {
		return err
	}
	p, err := w.readPrompt()
	if err != nil {
		return err
	}
	policy.apply(r, p)
	details := PromptDetails{
		SourceFile:    p.file,
		VariableName:  p.variable,
		Length:        utf8.RuneCountInString(p.plain),
		SHA256:        p.digest(),
		Preview:       preview(p.plain),
		DynamicSHA256: p.dynamicDigest,
	}
	for _, d := range p.dynamic {
		details.DynamicStatements = append(details.DynamicStatements, d.position)
		r.warn("%s: this part of the prompt cannot be reconstructed; "+
			"it is checked as far as it is literal, and a change to it needs a sign-off", d.position)
	}
	baseline := w.profile.Prompt.BaselineFile
	if baseline == "" {
		if policy.RequireReview {
			r.warn("the profile names no prompt.baseline_file, so changes to the prompt need no sign-off; " +
				"name one and run `doorman agent approve`")
		}
		r.Details = details
		return nil
	}
	if policy.RequireReview {
		if err := w.checkPromptSignOff(r, p); err != nil {
			return err
		}
	}
	details.BaselineFile = &baseline
	details.Changed, err = w.checkPromptBaseline(r, p)
	r.Details = details
	return err
}

func (policy promptPolicy) apply(r *Result, p prompt) {
	for _, rule := range policy.Forbidden {
		inPart := slices.IndexFunc(p.dynamic, func(d dynamicText) bool { return d.literal != "" && rule.Pattern.MatchString(d.literal) })
		if inPart >= 0 {
			r.fail("%s: the prompt matches the forbidden pattern %s", p.dynamic[inPart].position, rule)
		} else if p.matches(rule.Pattern) {
			r.fail("the prompt matches the forbidden pattern %s", rule)
		}
	}
	for _, rule := range policy.Required {
		if !p.matches(rule.Pattern) {
			r.fail("the prompt lacks the required pattern %s", rule)
		}
	}
	length := max(utf8.RuneCountInString(p.plain), utf8.RuneCountInString(p.literal))
	if policy.MaxLength > 0 && length > policy.MaxLength {
		r.fail("the prompt's length is %d characters, over max_length_chars of %d", length, policy.MaxLength)
	}
}

// matches tries the plain text by itself too, since a dynamic part may be empty when the agent runs.
func (p prompt) matches(search pattern) bool {
	if search.MatchString(p.literal) {
		return true
	}
	return p.dynamic != nil && p.plain != "" && search.MatchString(p.plain)
}

// signOff is the entry that approves exactly this prompt.
func (p prompt) signOff(baseline string) logEntry {
	return logEntry{Baseline: baseline, PromptSHA256: p.digest(), DynamicSHA256: p.dynamicDigest}
}

func (w *Workspace) checkPromptSignOff(r *Result, p prompt) error {
	log, err := w.readLog(promptLog)
	if err != nil {
		return err
	}
	want := p.signOff(w.profile.Prompt.BaselineFile)
	if state := log.state(want); state != signed {
		digests := "prompt_sha256 " + want.PromptSHA256
		if want.DynamicSHA256 != "" {
			digests += " with dynamic_sha256 " + want.DynamicSHA256
		}
		r.fail("the prompt has no sign-off in %s for %s%s; %s", promptLog, digests, state.explanation(), howToApprove)
	}
	return nil
}

func (w *Workspace) checkPromptBaseline(r *Result, p prompt) (changed bool, err error) {
	file, err := pathInside("baselines", w.profile.Prompt.BaselineFile)
	if err != nil {
		return false, err
	}
	saved, err := w.root.readText(file)
	if isMissing(err) {
		r.warn("the baseline %s does not exist; `doorman agent approve` writes it", file)
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if p.equals(saved) {
		return false, nil
	}
	r.fail("the prompt has drifted from its baseline %s; %s", file, howToApprove)
	return true, nil
}

// equals ignores what a checkout or an editor changes in a baseline: line ends, a byte order mark and the space around the text.
func (p prompt) equals(baseline []byte) bool {
	lineEnds := strings.NewReplacer("\r\n", "\n", "\r", "\n")
	current := lineEnds.Replace(strings.TrimPrefix(p.plain, "\ufeff"))
	saved := lineEnds.Replace(string(baseline))
	return python.Strip(current) == python.Strip(saved)
}

// preview returns the start of a text. It masks credentials before it cuts, since half of one is no longer recognised.
func preview(text string) string {
	const maxCharacters = 400
	const maxBytes = maxCharacters * utf8.UTFMax
	for _, found := range slices.Backward(secrets.Find(text)) {
		if found.Start < maxBytes {
			text = text[:found.Start] + secrets.Mask + text[found.End:]
		}
	}
	runes := []rune(text[:min(len(text), maxBytes)])
	return string(runes[:min(len(runes), maxCharacters)])
}
