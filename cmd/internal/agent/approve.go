package agent

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/identity"
)

// Review is who signs off, and why.
type Review struct {
	Reviewer string
	Date     time.Time
	// PR and Summary are optional.
	PR, Summary string
}

// SignOff is one thing that an approval recorded.
type SignOff struct {
	Gate Gate `json:"gate"`
	// Subject is a prompt's baseline, a tool's name or a server's identity.
	Subject       string `json:"subject"`
	SHA256        string `json:"sha256,omitempty"`
	DynamicSHA256 string `json:"dynamic_sha256,omitempty"`
}

// Changes is what Approve or Init did.
type Changes struct {
	Profile  string    `json:"profile"`
	SignOffs []SignOff `json:"sign_offs"`
	Written  []string  `json:"written"`
	// Found says where Init took the prompt and the tools from.
	Found []string `json:"found,omitempty"`

	edits []edit
}

// Approve signs off what the gates find unsigned, and brings the baselines up
// to date. Naming tools limits it to those. It lifts no other violation.
func (w *Workspace) Approve(gates []Gate, tools []string, review Review) (Changes, error) {
	unlock, err := w.lock()
	if err != nil {
		return Changes{}, err
	}
	defer unlock()
	c := Changes{Profile: w.Profile}
	if err = w.approve(&c, gates, tools, review); err == nil {
		err = w.commit(&c)
	}
	return c, err
}

func (w *Workspace) approve(c *Changes, gates []Gate, tools []string, review Review) (err error) {
	if strings.TrimSpace(review.Reviewer) == "" {
		return errors.New("a sign-off needs a reviewer; name one with --reviewer")
	}
	for _, gate := range gates {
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

// lock keeps its file in the user's folder, so that none is left to be committed.
func (w *Workspace) lock() (unlock func(), err error) {
	root, err := filepath.EvalSymlinks(w.machine.Abs(w.root.Name()))
	if err != nil {
		return nil, err
	}
	lock := flock.New(w.machine.State("locks", "agent-"+identity.Digest(root)))
	if err = os.MkdirAll(filepath.Dir(lock.Path()), 0o700); err == nil {
		err = lock.Lock()
	}
	if err != nil {
		return nil, &textfile.WriteError{Path: lock.Path(), Err: err}
	}
	return func() { _ = lock.Unlock() }, nil
}

func (w *Workspace) commit(c *Changes) error {
	edits := c.edits
	for _, e := range edits {
		c.Written = append(c.Written, w.root.path(e.name))
	}
	c.Written, c.edits = slices.Compact(slices.Sorted(slices.Values(c.Written))), nil
	return w.root.write(edits...)
}

func (w *Workspace) approvePrompt(c *Changes, review Review) error {
	baseline := w.profile.Prompt.BaselineFile
	if baseline == "" {
		return nil
	}
	file, err := inside("baselines", baseline)
	if err != nil {
		return err
	}
	p, err := w.readPrompt()
	if err != nil {
		return err
	}
	saved, err := w.root.text(file)
	if err != nil && !missing(err) {
		return err
	}
	if err != nil || !p.equals(saved) {
		c.edits = append(c.edits, edit{file, []byte(p.plain)})
	}
	return w.sign(c, PromptGate, promptLog, review, p.signOff(baseline))
}

func (w *Workspace) approveTools(c *Changes, only []string, review Review) error {
	v, err := w.readToolsReview()
	if err != nil {
		return err
	}
	known := append(signatures(v.tools), v.baseline...)
	for _, name := range only {
		if !slices.ContainsFunc(known, func(s signature) bool { return s.Name == name }) {
			return fmt.Errorf("neither %s nor the baseline has a tool %q", w.toolsFile(), name)
		}
	}
	picked := func(s signature) bool { return only == nil || slices.Contains(only, s.Name) }
	next := slices.DeleteFunc(slices.Clone(v.baseline), picked)
	var entries []logEntry
	for _, t := range v.tools {
		if !picked(t.signature) {
			continue
		}
		// An unclassified tool may yet be put in a review tier, and by then the baseline has it.
		if next = append(next, t.signature); v.policy.needsReview(t) || v.policy.risk(t) == 0 {
			entries = append(entries, t.signOff(w.Profile))
		}
	}
	if err := w.replaceToolsBaseline(c, v.baseline, next); err != nil {
		return err
	}
	return w.sign(c, ToolsGate, toolsLog, review, entries...)
}

func (w *Workspace) replaceToolsBaseline(c *Changes, before, after []signature) error {
	changes, err := diffSignatures(before, after)
	if err != nil || w.profile.Tools.BaselineFile == "" || before != nil && changes.Empty() {
		return err
	}
	file, err := inside("baselines", w.profile.Tools.BaselineFile)
	if err != nil {
		return err
	}
	slices.SortFunc(after, func(a, b signature) int { return strings.Compare(a.Name, b.Name) })
	data, err := marshalSignatures(after)
	c.edits = append(c.edits, edit{file, data})
	return err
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
		e.Reviewer, e.Date = review.Reviewer, review.Date.Format(time.DateOnly)
		log[e.subject()] = append(log[e.subject()], e)
		add.items = append(add.items, field{fields: e.fields(review)})
		c.SignOffs = append(c.SignOffs, SignOff{gate, e.subject(), e.PromptSHA256 + e.ToolSHA256, e.DynamicSHA256})
	}
	return w.extend(c, file, add)
}

func (w *Workspace) extend(c *Changes, file string, add addition) error {
	if add.items == nil {
		return nil
	}
	saved, err := w.root.bytes(file)
	if err != nil {
		return err
	}
	data, err := add.appendTo(w.root.path(file), saved)
	c.edits = append(c.edits, edit{file, data})
	return err
}

func (e logEntry) fields(review Review) []field {
	return slices.DeleteFunc([]field{
		{key: "baseline", value: e.Baseline}, {key: "tool", value: e.Tool}, {key: "server", value: e.Server}, {key: "profile", value: e.Profile},
		{key: "prompt_sha256", value: e.PromptSHA256}, {key: "dynamic_sha256", value: e.DynamicSHA256}, {key: "tool_sha256", value: e.ToolSHA256},
		{key: "reviewer", value: e.Reviewer}, {key: "date", value: e.Date}, {key: "pr", value: review.PR}, {key: "summary", value: review.Summary},
	}, func(f field) bool { return f.value == "" })
}
