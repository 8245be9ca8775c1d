package agent

import (
	"cmp"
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
	// Others are the repository's further prompts. The fields above are about the profile's main one.
	Others []OtherPrompt `json:"other_prompts"`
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
	all, err := w.readPrompts()
	if err != nil {
		return err
	}
	all.sources.failUnread(r)
	if all.absence != nil && !w.mainPromptIsRetired() {
		r.fail("%v. If the prompt was removed, %s", all.absence, howToApprove)
	}
	p := all.main
	policy.applyToMain(r, p)
	for _, other := range all.others {
		policy.applyToOther(r, other)
	}
	policy.applyToTools(r, w.toolsIn(all.sources.modules))
	details := all.details()
	for _, position := range details.DynamicStatements {
		r.warn("%s: this part of the prompt cannot be reconstructed; "+
			"it is checked as far as it is literal, and a change to it needs a sign-off", position)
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
	if err != nil {
		return err
	}
	r.Details = details
	return w.checkOtherPrompts(r, all.others, bool(policy.RequireReview))
}

func (all prompts) details() PromptDetails {
	details := PromptDetails{
		SourceFile:        all.main.file,
		VariableName:      all.main.variable,
		Length:            utf8.RuneCountInString(all.main.plain),
		SHA256:            all.main.digest(),
		Preview:           preview(all.main.plain),
		DynamicStatements: all.main.dynamicStatements(),
		DynamicSHA256:     all.main.dynamicDigest,
	}
	for _, p := range all.others {
		other := OtherPrompt{Name: p.name(), SHA256: p.digest(), DynamicStatements: p.dynamicStatements(), DynamicSHA256: p.dynamicDigest}
		details.Others = append(details.Others, other)
	}
	return details
}

// mainPromptIsRetired reports whether the removal of the main prompt was approved, which makes its sign-off that of no text.
func (w *Workspace) mainPromptIsRetired() bool {
	// If the log is needed and cannot be read, the check of the sign-off says so.
	log, _ := w.readLog(promptLog)
	return log.state(prompt{}.signOff(w.profile.Prompt.BaselineFile)) == signed
}

func (policy promptPolicy) applyToMain(r *Result, p prompt) {
	for _, rule := range policy.Forbidden {
		if position := p.dynamicMatch(rule.Pattern); position != "" {
			r.fail("%s: the prompt matches the forbidden pattern %s", position, rule)
		} else if p.matches(rule.Pattern) {
			r.fail("the prompt matches the forbidden pattern %s", rule)
		}
	}
	for _, rule := range policy.Required {
		if !p.matches(rule.Pattern) {
			r.fail("the prompt lacks the required pattern %s", rule)
		}
	}
	if policy.isTooLong(p) {
		r.fail("the prompt's length is %d characters, over max_length_chars of %d", p.length(), policy.MaxLength)
	}
}

// applyToOther requires no pattern, since the prompt may be a fragment or a one-line request.
func (policy promptPolicy) applyToOther(r *Result, p prompt) {
	for _, rule := range policy.Forbidden {
		position := p.dynamicMatch(rule.Pattern)
		if position != "" || p.matches(rule.Pattern) {
			r.fail("%s: the prompt %s matches the forbidden pattern %s", cmp.Or(position, p.position), p.name(), rule)
		}
	}
	if policy.isTooLong(p) {
		r.fail("%s: the length of the prompt %s is %d characters, over max_length_chars of %d",
			p.position, p.name(), p.length(), policy.MaxLength)
	}
}

func (policy promptPolicy) isTooLong(p prompt) bool {
	return policy.MaxLength > 0 && p.length() > policy.MaxLength
}

func (p prompt) length() int {
	return max(utf8.RuneCountInString(p.plain), utf8.RuneCountInString(p.literal))
}

// applyToTools holds what the model reads about a tool to the forbidden patterns, whatever the tool's risk.
func (policy promptPolicy) applyToTools(r *Result, tools []tool) {
	for _, t := range tools {
		for _, rule := range policy.Forbidden {
			if rule.Pattern.MatchString(t.wording) {
				r.fail("%s: the description of the tool %s matches the forbidden pattern %s", t.position, t.Name, rule)
			}
		}
	}
}

// dynamicMatch returns the position of the first dynamic part that matches by itself, or "".
func (p prompt) dynamicMatch(search pattern) string {
	for _, d := range p.dynamic {
		if d.literal != "" && search.MatchString(d.literal) {
			return d.position
		}
	}
	return ""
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
		r.fail("the prompt has no sign-off in %s for %s%s; %s", promptLog, want.promptDigests(), state.explanation(), howToApprove)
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
