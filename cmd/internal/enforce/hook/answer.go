package hook

import (
	"bytes"
	"fmt"
	"io"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/registry/gate"
)

// exitBlock is the one exit code that blocks in every client, given a reason on stderr.
const exitBlock = 2

// Answer is a decision in a client's protocol.
type Answer struct {
	// reply goes to stdout, with exit code 0.
	reply *reply
	// refusal is the reason for anything but a pass. Without a reply it goes to stderr, with exitBlock.
	refusal string
}

// reply is the JSON answers of all clients together.
type reply struct {
	// Claude Code and Codex
	Specific struct {
		Event    string `json:"hookEventName"`
		Decision string `json:"permissionDecision"`
		Reason   string `json:"permissionDecisionReason"`
	} `json:"hookSpecificOutput,omitzero"`

	// Cursor
	Permission   string `json:"permission,omitempty"`
	UserMessage  string `json:"user_message,omitempty"`
	AgentMessage string `json:"agent_message,omitempty"`

	// Gemini CLI
	Decision      string `json:"decision,omitempty"`
	Reason        string `json:"reason,omitempty"`
	SystemMessage string `json:"systemMessage,omitempty"`
}

// answer never says "allow" where that would skip the client's own prompt.
func (c Client) answer(d gate.Decision, note string) Answer {
	switch {
	case d.Verdict() != gate.Pass:
		return c.refusal(d, note)
	case c == Cursor:
		return Answer{reply: &reply{Permission: "allow"}}
	case c == Gemini:
		return Answer{reply: &reply{}}
	}
	return Answer{}
}

func (c Client) refusal(d gate.Decision, note string) Answer {
	text, word := strings.TrimSpace(d.Explain(c.CanAsk())+"\n"+note), "deny"
	if d.Verdict() == gate.Auth && c.CanAsk() {
		word = "ask"
	}
	var r reply
	switch {
	// A payload that could not be read may be any client's.
	case slices.ContainsFunc(d.Reasons, func(r gate.Reason) bool { return r.Code == gate.PayloadUnreadable || r.Code == gate.GateFailed }):
		return Answer{refusal: text}
	case c == Cursor:
		r.Permission, r.UserMessage, r.AgentMessage = word, text, text
	case c == Gemini:
		r.Decision, r.Reason, r.SystemMessage = word, text, text
	case c == Codex, word == "ask":
		r.Specific.Event, r.Specific.Decision, r.Specific.Reason = eventPreToolUse, word, text
	default:
		return Answer{refusal: text}
	}
	return Answer{&r, text}
}

// Deliver writes the answer and returns the exit code, which is 0 or 2. A refusal that cannot reach stdout blocks.
func (a Answer) Deliver(stdout, stderr io.Writer) int {
	if a == (Answer{}) {
		return 0
	}
	// Death by SIGPIPE would let the call through.
	signal.Ignore(syscall.SIGPIPE)
	if a.reply != nil {
		line, err := json.Marshal(a.reply, jsontext.AllowInvalidUTF8(true))
		if err == nil {
			_, err = stdout.Write(append(line, '\n'))
		}
		if a.refusal == "" || err == nil && !isDiscarded(stdout) {
			return 0
		}
	}
	fmt.Fprintln(stderr, a.refusal)
	return exitBlock
}

// Verdict reads a run of the gate as the client does, and returns the reason
// that it shows. An AUTH reads as Block unless the client CanAsk. An error
// means a run that is no answer, on which most clients let the call through.
func (c Client) Verdict(exitCode int, stdout, stderr []byte) (gate.Verdict, string, error) {
	complaint := string(bytes.TrimSpace(stderr))
	switch {
	case exitCode == exitBlock && complaint != "":
		return gate.Block, complaint, nil
	case exitCode != 0:
		return gate.Pass, "", fmt.Errorf("the hook exited with %d: %s", exitCode, complaint)
	case c == Windsurf, c != Cursor && len(bytes.TrimSpace(stdout)) == 0:
		return gate.Pass, "", nil
	}
	var r reply
	if json.Unmarshal(stdout, &r) != nil {
		return gate.Pass, "", fmt.Errorf("the hook did not print the JSON that %s expects", c)
	}
	var word, reason string
	switch c {
	case Cursor:
		word, reason = r.Permission, r.AgentMessage
	case Gemini:
		word, reason = r.Decision, r.Reason
	default:
		word, reason = r.Specific.Decision, r.Specific.Reason
	}
	switch {
	case word == "deny":
		return gate.Block, reason, nil
	case word == "ask" && c.CanAsk():
		return gate.Auth, reason, nil
	}
	return gate.Pass, "", nil
}
