package agent

import (
	"path"
	"slices"
	"strings"
)

// OtherPrompt is a prompt besides the profile's main one, in the details of the prompt gate.
type OtherPrompt struct {
	// Name is FILE:NAME.
	Name              string   `json:"name"`
	SHA256            string   `json:"prompt_sha256"`
	DynamicStatements []string `json:"dynamic_statements"`
	DynamicSHA256     string   `json:"dynamic_sha256,omitempty"`
}

// savedPrompt is one of the other prompts as their baseline holds it.
type savedPrompt struct {
	Name string `json:"name"`
	// Lines is the plain text, split so that a diff shows which line changed.
	Lines []string `json:"lines"`
}

func (p prompt) saved() savedPrompt {
	return savedPrompt{Name: p.name(), Lines: strings.Split(strings.ToValidUTF8(p.stripped(), "\ufffd"), "\n")}
}

func (s savedPrompt) equals(other savedPrompt) bool {
	return s.Name == other.Name && slices.Equal(s.Lines, other.Lines)
}

// otherSignOff is the entry that approves exactly this prompt, as one besides the main one.
func (p prompt) otherSignOff(profile string) logEntry {
	return logEntry{Prompt: p.name(), Profile: profile, PromptSHA256: p.digest(), DynamicSHA256: p.dynamicDigest}
}

// readOthersBaseline reads the file beside the main prompt's baseline: bot/prompt.others.json for bot/prompt.txt. It may be missing.
func (w *Workspace) readOthersBaseline() (file string, saved []savedPrompt, err error) {
	main, err := pathInside("baselines", w.profile.Prompt.BaselineFile)
	if err != nil {
		return "", nil, err
	}
	file = strings.TrimSuffix(main, path.Ext(main)) + ".others.json"
	text, err := w.root.readText(file)
	if isMissing(err) {
		return file, nil, nil
	}
	if err != nil {
		return "", nil, err
	}
	err = decodeJSON(w.root.path(file), text, &saved, "an array of prompts")
	return file, saved, err
}

// checkOtherPrompts fails each one that is new, changed or gone.
func (w *Workspace) checkOtherPrompts(r *Result, others []prompt, requireReview bool) error {
	file, baseline, err := w.readOthersBaseline()
	if err != nil {
		return err
	}
	var log reviewLog
	if requireReview {
		log, err = w.readLog(promptLog)
		if err != nil {
			return err
		}
	}
	unmatched := map[string]savedPrompt{}
	for _, saved := range baseline {
		unmatched[saved.Name] = saved
	}
	for _, p := range others {
		saved, known := unmatched[p.name()]
		delete(unmatched, p.name())
		want := p.otherSignOff(w.Profile)
		state := log.state(want)
		switch {
		case !known:
			r.fail("%s: the prompt %s has not been approved; %s. If it is no prompt, %s",
				p.position, p.name(), howToApprove, howToIgnore(p.name()))
		case requireReview && state != signed:
			r.fail("%s: the prompt %s has no sign-off in %s for %s%s; %s",
				p.position, p.name(), promptLog, want.promptDigests(), state.explanation(), howToApprove)
		case !saved.equals(p.saved()):
			r.fail("%s: the prompt %s has drifted from its baseline %s; %s", p.position, p.name(), file, howToApprove)
		}
	}
	for _, saved := range baseline {
		_, gone := unmatched[saved.Name]
		if gone && !w.profile.Ignore.covers(saved.Name) {
			r.fail("the prompt %s was removed; %s", saved.Name, howToApprove)
		}
	}
	return nil
}

func (w *Workspace) stageOthersBaseline(c *Changes, others []prompt) error {
	file, before, err := w.readOthersBaseline()
	if err != nil {
		return err
	}
	var after []savedPrompt
	for _, p := range others {
		after = append(after, p.saved())
	}
	if slices.EqualFunc(before, after, savedPrompt.equals) {
		return nil
	}
	data, err := encodeJSON(after)
	if err != nil {
		return err
	}
	c.stage(file, data)
	return nil
}
