package hook

import (
	"bytes"
	"fmt"
	"io"
	"os"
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

// permission is a verdict in the words that clients share.
type permission string

const (
	allow permission = "allow"
	ask   permission = "ask"
	deny  permission = "deny"
)

// Answer is a decision in a client's protocol. The zero value passes in silence.
type Answer struct {
	// reply goes to stdout as JSON, with exit code 0.
	reply any
	// refusal is the reason for anything but a pass. Without a reply it goes to stderr, with exitBlock.
	refusal string
}

// Answer words a decision for the client, which is nil if the payload did not tell.
// The note goes only with a refusal, since a pass has to be silent.
func (c *Client) Answer(d gate.Decision, note string) Answer {
	canAsk := c != nil && c.CanAsk
	refusal := strings.TrimSpace(d.Explain(canAsk) + "\n" + note)
	switch {
	case c == nil, slices.ContainsFunc(d.Reasons, leavesClientInDoubt):
		return Answer{refusal: refusal}
	case d.Verdict() == gate.Pass:
		return Answer{reply: c.protocol.reply(allow, "")}
	case d.Verdict() == gate.Auth && canAsk:
		return Answer{reply: c.protocol.reply(ask, refusal), refusal: refusal}
	}
	return Answer{reply: c.protocol.reply(deny, refusal), refusal: refusal}
}

// leavesClientInDoubt reports whether the payload went unread, and so may be any client's.
func leavesClientInDoubt(r gate.Reason) bool {
	return r.Code == gate.PayloadUnreadable || r.Code == gate.GateFailed
}

// Deliver writes the answer and returns the exit code, which is 0 or 2. A refusal that cannot reach stdout blocks.
func (a Answer) Deliver(stdout, stderr io.Writer) int {
	passes := a.refusal == ""
	if passes && a.reply == nil {
		return 0
	}
	// Death by SIGPIPE would let the call through.
	signal.Ignore(syscall.SIGPIPE)
	replied := a.reply != nil && writeLine(stdout, a.reply) == nil
	if passes || replied && !isDiscarded(stdout) {
		return 0
	}
	fmt.Fprintln(stderr, a.refusal)
	return exitBlock
}

func writeLine(w io.Writer, reply any) error {
	line, err := json.Marshal(reply, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	_, err = w.Write(append(line, '\n'))
	return err
}

// isDiscarded reports whether a stream is the null device, which Go also puts in the place of a closed one.
func isDiscarded(w io.Writer) bool {
	f, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	if err != nil {
		return true
	}
	null, err := os.Stat(os.DevNull)
	return err == nil && info.Mode()&os.ModeCharDevice != 0 && os.SameFile(info, null)
}

// Verdict reads a run of the gate as the client does, and returns the reason
// that it shows. An AUTH reads as Block unless the client CanAsk. An error
// means a run that is no answer, on which most clients let the call through.
func (c *Client) Verdict(exitCode int, stdout, stderr []byte) (gate.Verdict, string, error) {
	complaint := string(bytes.TrimSpace(stderr))
	if exitCode == exitBlock && complaint != "" {
		return gate.Block, complaint, nil
	}
	if exitCode != 0 {
		return gate.Pass, "", fmt.Errorf("the hook exited with %d: %s", exitCode, complaint)
	}
	p, reason, err := c.protocol.readReply(stdout)
	switch {
	case err != nil:
		return gate.Pass, "", fmt.Errorf("the hook did not print the JSON that %s expects", c)
	case p == deny:
		return gate.Block, reason, nil
	case p == ask && c.CanAsk:
		return gate.Auth, reason, nil
	}
	return gate.Pass, "", nil
}

// readOptional decodes the reply of a client that takes silence for a pass.
func readOptional(stdout []byte, reply any) error {
	if len(bytes.TrimSpace(stdout)) == 0 {
		return nil
	}
	return json.Unmarshal(stdout, reply)
}
