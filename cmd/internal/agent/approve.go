package agent

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Review is who signs off, and why.
type Review struct {
	Reviewer string
	Date     time.Time
	// PR and Summary are optional.
	PR, Summary string
}

// Approve signs off what the gates find unsigned, and brings the baselines up
// to date. Naming tools limits it to those. A tool that the policy does not list
// gets a guessed risk. It lifts no other violation.
func (w *Workspace) Approve(gates []Gate, tools []string, review Review) (Changes, error) {
	unlock, err := w.lock()
	if err != nil {
		return Changes{}, err
	}
	defer unlock()
	c := Changes{Profile: w.Profile}
	if err := w.refuseUnread(gates); err != nil {
		return c, err
	}
	if err := w.approve(&c, gates, tools, review); err != nil {
		return c, err
	}
	err = w.save(&c)
	return c, err
}

// refuseUnread keeps the prompts and tools of a file that does not parse from being approved as removed.
func (w *Workspace) refuseUnread(gates []Gate) error {
	if !slices.Contains(gates, PromptGate) && !slices.Contains(gates, ToolsGate) {
		return nil
	}
	all, err := w.readSources()
	if err != nil {
		return err
	}
	return errors.Join(all.unread...)
}

func (w *Workspace) approve(c *Changes, gates []Gate, tools []string, review Review) error {
	if strings.TrimSpace(review.Reviewer) == "" {
		return errors.New("a sign-off needs a reviewer; name one with --reviewer")
	}
	for _, gate := range gates {
		var err error
		switch gate {
		case PromptGate:
			err = w.approvePrompt(c, review)
		case ToolsGate:
			err = w.approveTools(c, tools, review)
		case ServersGate:
			err = w.approveServers(c, review)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *Workspace) approvePrompt(c *Changes, review Review) error {
	baseline := w.profile.Prompt.BaselineFile
	if baseline == "" {
		return nil
	}
	file, err := pathInside("baselines", baseline)
	if err != nil {
		return err
	}
	all, err := w.readPrompts()
	if err != nil {
		return err
	}
	saved, err := w.root.readText(file)
	if err != nil && !isMissing(err) {
		return err
	}
	if isMissing(err) && all.absence != nil {
		// A prompt that never had a baseline was not removed: the profile misnames it.
		return all.absence
	}
	if isMissing(err) || !all.main.equals(saved) {
		c.stage(file, []byte(all.main.plain))
	}
	if err := w.stageOthersBaseline(c, all.others); err != nil {
		return err
	}
	entries := []logEntry{all.main.signOff(baseline)}
	for _, p := range all.others {
		entries = append(entries, p.otherSignOff(w.Profile))
	}
	return w.sign(c, PromptGate, promptLog, review, entries...)
}

func (w *Workspace) approveTools(c *Changes, only []string, review Review) error {
	in, err := w.readToolsInputs()
	if err != nil {
		return err
	}
	known := slices.Concat(signatures(in.tools), in.baseline)
	for _, name := range only {
		if !slices.ContainsFunc(known, func(s signature) bool { return s.Name == name }) {
			return fmt.Errorf("neither the repository nor the baseline has a tool %q; name it as `doorman agent check` does", name)
		}
	}
	picked := func(s signature) bool { return only == nil || slices.Contains(only, s.Name) }
	nextBaseline := slices.DeleteFunc(slices.Clone(in.baseline), picked)
	var entries []logEntry
	var unlisted []tool
	for _, t := range in.tools {
		if !picked(t.signature) {
			continue
		}
		nextBaseline = append(nextBaseline, t.signature)
		if !in.policy.lists(t) {
			unlisted = append(unlisted, t)
		}
		// An unclassified tool is signed too: if it is put in a review tier later, the baseline will not show it as new.
		if in.policy.needsReview(t) || !in.policy.classifies(t) {
			entries = append(entries, t.signOff(w.Profile))
		}
	}
	if err := w.stageToolsBaseline(c, in.baseline, nextBaseline); err != nil {
		return err
	}
	if err := w.stageRisks(c, unlisted); err != nil {
		return err
	}
	return w.sign(c, ToolsGate, toolsLog, review, entries...)
}

// stageRisks adds tools to the policy, each with a guessed risk.
func (w *Workspace) stageRisks(c *Changes, tools []tool) error {
	add := addition{key: "tools"}
	for _, t := range tools {
		risk := t.suggestedTier().String()
		c.Guessed = append(c.Guessed, GuessedRisk{Tool: t.Name, Risk: risk})
		add.items = append(add.items, field{key: t.Name, fields: []field{
			{key: "risk", value: risk},
			{key: "justification", value: "Guessed from the name and parameters. Confirm it."},
		}})
	}
	return w.stageAddition(c, toolsPolicyFile, add)
}

func (w *Workspace) stageToolsBaseline(c *Changes, before, after []signature) error {
	changes, err := diffSignatures(before, after)
	if err != nil {
		return err
	}
	upToDate := before != nil && changes.Empty()
	if upToDate || w.profile.Tools.BaselineFile == "" {
		return nil
	}
	file, err := pathInside("baselines", w.profile.Tools.BaselineFile)
	if err != nil {
		return err
	}
	slices.SortFunc(after, func(a, b signature) int { return strings.Compare(a.Name, b.Name) })
	data, err := encodeJSON(after)
	if err != nil {
		return err
	}
	c.stage(file, data)
	return nil
}

func (w *Workspace) approveServers(c *Changes, review Review) error {
	if !w.profile.Servers.RepoConfigs {
		return nil
	}
	inv, err := w.repoConfigs()
	if err != nil {
		return err
	}
	var entries []logEntry
	for _, s := range inv.Servers {
		if !s.Identity.IsZero() && !hasTrustReview(s) {
			entries = append(entries, w.serverSignOff(s))
		}
	}
	return w.sign(c, ServersGate, serversLog, review, entries...)
}

// sign adds to a log those entries that it does not hold yet.
func (w *Workspace) sign(c *Changes, gate Gate, file string, review Review, entries ...logEntry) error {
	log, err := w.readLog(file)
	if err != nil {
		return err
	}
	add := addition{key: "entries"}
	for _, e := range entries {
		if log.state(e) == signed {
			continue
		}
		e.Reviewer = review.Reviewer
		e.Date = review.Date.Format(time.DateOnly)
		// Several configs may define one server, which is signed once.
		log.add(e)
		add.items = append(add.items, field{fields: e.fields(review)})
		c.SignOffs = append(c.SignOffs, SignOff{
			Gate:          gate,
			Subject:       e.subject(),
			SHA256:        cmp.Or(e.PromptSHA256, e.ToolSHA256),
			DynamicSHA256: e.DynamicSHA256,
		})
	}
	return w.stageAddition(c, file, add)
}
