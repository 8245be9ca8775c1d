package agent

import (
	"slices"
	"strings"
	"time"
)

// The review logs.
const (
	promptLog  = "policies/prompt_review_log.yaml"
	toolsLog   = "policies/tool_manifest_review_log.yaml"
	serversLog = "policies/mcp_server_review_log.yaml"
)

const howToApprove = "have it reviewed, then run `doorman agent approve`"

// logEntry is a sign-off, of a prompt (by its baseline), a tool or a server.
type logEntry struct {
	Baseline      string `yaml:"baseline"`
	Tool          string `yaml:"tool"`
	Server        string `yaml:"server"`
	Profile       string `yaml:"profile"`
	PromptSHA256  string `yaml:"prompt_sha256"`
	DynamicSHA256 string `yaml:"dynamic_sha256"`
	ToolSHA256    string `yaml:"tool_sha256"`
	Reviewer      string `yaml:"reviewer"`
	Date          string `yaml:"date"`
}

func (e logEntry) subject() string { return e.Baseline + e.Tool + e.Server }

// binds is what the entry approves. An old entry has no digest, and so approves nothing.
func (e logEntry) binds() string {
	return strings.ToLower(e.PromptSHA256+e.DynamicSHA256+e.ToolSHA256) + e.Server
}

func (e logEntry) day() time.Time {
	day, _ := time.Parse(time.DateOnly, e.Date[:min(len(e.Date), len(time.DateOnly))])
	return day
}

type logFile struct {
	Entries []logEntry `yaml:"entries"`
}

// reviewLog holds the entries for each subject, in the file's order.
type reviewLog map[string][]logEntry

func (w *Workspace) readLog(name string) (reviewLog, error) {
	var file logFile
	if err := w.root.policy(name, &file); err != nil {
		return nil, err
	}
	log := reviewLog{}
	for _, e := range file.Entries {
		if name == promptLog || e.Profile == "" || e.Profile == w.Profile {
			log[e.subject()] = append(log[e.subject()], e)
		}
	}
	return log, nil
}

// signOffState is what a log says about one digest. Its text ends a sentence about a missing sign-off.
type signOffState string

const (
	signed     signOffState = " (signed)"
	neverSeen  signOffState = ""
	unbound    signOffState = " (its entries have no digest)"
	outdated   signOffState = " (it changed after its last one)"
	anonymous  signOffState = " (its entry names no reviewer)"
	superseded signOffState = " (a later sign-off replaced that one)"
)

// state lets only the latest sign-off count, so that going back to an old version is reviewed too.
func (log reviewLog) state(want logEntry) signOffState {
	entries := log[want.subject()]
	bound := slices.DeleteFunc(slices.Clone(entries), func(e logEntry) bool { return e.binds() == "" })
	state := outdated
	switch {
	case len(entries) == 0:
		return neverSeen
	case len(bound) == 0:
		return unbound
	}
	// An entry further down replaces one above, unless its date shows a log with the newest first.
	var other *logEntry
	for _, e := range slices.Backward(bound) {
		switch {
		case e.binds() != want.binds():
			if other == nil || e.day().After(other.day()) {
				other = &e
			}
		case strings.TrimSpace(e.Reviewer) == "":
			state = anonymous
		case other != nil && !other.day().Before(e.day()):
			state = superseded
		default:
			return signed
		}
	}
	return state
}
