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

// logEntry is a sign-off, of the main prompt (by its baseline), another prompt, a tool or a server.
type logEntry struct {
	Baseline      string `yaml:"baseline"`
	Prompt        string `yaml:"prompt"`
	Tool          string `yaml:"tool"`
	Server        string `yaml:"server"`
	Profile       string `yaml:"profile"`
	PromptSHA256  string `yaml:"prompt_sha256"`
	DynamicSHA256 string `yaml:"dynamic_sha256"`
	ToolSHA256    string `yaml:"tool_sha256"`
	Reviewer      string `yaml:"reviewer"`
	Date          string `yaml:"date"`
}

// subject is what the entry is about. Only one of the four is set.
func (e logEntry) subject() string { return e.Baseline + e.Prompt + e.Tool + e.Server }

// approves is the exact content that the entry approves: digests, or a server's identity. It is "" for an entry without a digest.
func (e logEntry) approves() string {
	return strings.ToLower(e.PromptSHA256+e.DynamicSHA256+e.ToolSHA256) + e.Server
}

func (e logEntry) promptDigests() string {
	if e.DynamicSHA256 == "" {
		return "prompt_sha256 " + e.PromptSHA256
	}
	return "prompt_sha256 " + e.PromptSHA256 + " with dynamic_sha256 " + e.DynamicSHA256
}

// day ignores a time after the date. A date that cannot be read is the earliest.
func (e logEntry) day() time.Time {
	date := e.Date[:min(len(e.Date), len(time.DateOnly))]
	day, _ := time.Parse(time.DateOnly, date)
	return day
}

type logFile struct {
	Entries []logEntry `yaml:"entries"`
}

// reviewLog holds the entries for each subject, in the file's order.
type reviewLog map[string][]logEntry

func (log reviewLog) add(e logEntry) { log[e.subject()] = append(log[e.subject()], e) }

// readLog leaves out the entries of other profiles. The main prompt's entry goes by its baseline alone.
func (w *Workspace) readLog(name string) (reviewLog, error) {
	var file logFile
	if err := w.root.readPolicy(name, &file); err != nil {
		return nil, err
	}
	log := reviewLog{}
	for _, e := range file.Entries {
		if e.Baseline != "" || e.Profile == "" || e.Profile == w.Profile {
			log.add(e)
		}
	}
	return log, nil
}

// signOffState is what a log says about one version of a prompt, tool or server.
type signOffState int

const (
	noEntry signOffState = iota
	noDigest
	outdated
	anonymous
	superseded
	signed
)

// explanation ends a sentence that says a sign-off is missing.
func (s signOffState) explanation() string {
	switch s {
	case noDigest:
		return " (its entries have no digest)"
	case outdated:
		return " (it changed after its last one)"
	case anonymous:
		return " (its entry names no reviewer)"
	case superseded:
		return " (a later sign-off replaced that one)"
	}
	return ""
}

// state lets only the latest sign-off count, so that going back to an old version is reviewed too.
func (log reviewLog) state(want logEntry) signOffState {
	entries := log[want.subject()]
	if len(entries) == 0 {
		return noEntry
	}
	withDigest := slices.DeleteFunc(slices.Clone(entries), func(e logEntry) bool { return e.approves() == "" })
	if len(withDigest) == 0 {
		return noDigest
	}
	state := outdated
	// rival is the latest entry further down that approves another version. It replaces
	// an entry above it, unless that one's date is later, as in a log with the newest first.
	var rival *logEntry
	for _, e := range slices.Backward(withDigest) {
		switch {
		case e.approves() != want.approves():
			if rival == nil || e.day().After(rival.day()) {
				rival = &e
			}
		case strings.TrimSpace(e.Reviewer) == "":
			state = anonymous
		case rival != nil && !rival.day().Before(e.day()):
			state = superseded
		default:
			return signed
		}
	}
	return state
}

// fields returns the entry as it is written to a log.
func (e logEntry) fields(review Review) []field {
	all := []field{
		{key: "baseline", value: e.Baseline},
		{key: "prompt", value: e.Prompt},
		{key: "tool", value: e.Tool},
		{key: "server", value: e.Server},
		{key: "profile", value: e.Profile},
		{key: "prompt_sha256", value: e.PromptSHA256},
		{key: "dynamic_sha256", value: e.DynamicSHA256},
		{key: "tool_sha256", value: e.ToolSHA256},
		{key: "reviewer", value: e.Reviewer},
		{key: "date", value: e.Date},
		{key: "pr", value: review.PR},
		{key: "summary", value: review.Summary},
	}
	return slices.DeleteFunc(all, func(f field) bool { return f.value == "" })
}
