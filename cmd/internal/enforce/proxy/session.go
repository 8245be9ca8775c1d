package proxy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/cmd/internal/enforce"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/gate"
	"github.com/doorman/doorman/registry/manifest"
)

// session judges the messages between one client and one server.
type session struct {
	at         standing.Session
	server     gate.Server
	registries *registry.Watch
	// dir is the folder that the server runs in, which may lie outside the session's project.
	dir    string
	stderr io.Writer
	// unanswered counts the requests that the server still owes a response.
	unanswered atomic.Int64
	// differing holds, by name, the manifest.Tool that was last listed unlike the pinned one, or poisoned.
	differing sync.Map
}

// routing is what becomes of a line, or of one message in it: the part that goes on, and the answers that go back. Either may be nil.
type routing struct{ onward, back []byte }

// A judge routes one message. Its error is set if the message, or its line as a whole, is unreadable.
type judge func(jsontext.Value, message, error) routing

// through applies a judge to each message of a line, and keeps the line's bytes if it changed none.
func through(text []byte, judge judge) routing {
	messages, batch, lineErr := split(text)
	if lineErr != nil {
		messages, batch = []jsontext.Value{text}, false
	}
	var onward, back []jsontext.Value
	untouched := true
	for _, raw := range messages {
		m, err := parseMessage(raw)
		routed := judge(raw, m, cmp.Or(lineErr, err))
		untouched = untouched && bytes.Equal(routed.onward, raw)
		if routed.onward != nil {
			onward = append(onward, routed.onward)
		}
		if routed.back != nil {
			back = append(back, routed.back)
		}
	}
	if untouched {
		return routing{onward: text}
	}
	return routing{onward: join(onward, batch), back: join(back, batch)}
}

// decide judges an action on the registry as it is now.
func (s *session) decide(a gate.Action) gate.Decision {
	policy, err := enforce.Policy(s.at)
	if err != nil {
		return enforce.InvalidSettings(err)
	}
	a.Server.Standing = s.at.JudgeWatched(s.registries)
	if listed, ok := s.differing.Load(a.Tool); ok {
		// The tool was withheld when it was listed, so if it is still not pinned, it is still poisoned.
		screen := policy.Screen(a.Server, func(manifest.Tool) bool { return true })
		a.Changed = screen != nil && screen(listed.(manifest.Tool)).Enforced() == gate.Block
	}
	return policy.Decide(a)
}

func (s *session) action(tool string, arguments gate.Arguments) gate.Action {
	return gate.Action{Server: s.server, Tool: tool, Arguments: arguments, Dir: s.dir}
}

func (s *session) fromClient(l line, judge judge) routing {
	switch {
	case l.tail != nil:
		return routing{back: join([]jsontext.Value{s.unreadable("client", idOf(l), errTooLarge)}, false)}
	case len(bytes.TrimSpace(l.text)) == 0:
		return routing{onward: l.text}
	}
	return through(l.text, judge)
}

func (s *session) judgeRequest(raw jsontext.Value, m message, err error) routing {
	if err != nil {
		return routing{back: s.unreadable("client", m.id, err)}
	}
	// Responses and notifications ask nothing of the server. A call without an id is no notification.
	isNotification := m.id == nil && strings.HasPrefix(m.method, "notifications/")
	if m.method == "" || m.method == "ping" || isNotification {
		return s.forward(m, raw)
	}
	a, err := s.actionOf(m)
	if err != nil {
		return routing{back: s.unreadable("client", m.id, err)}
	}
	d := s.decide(a)
	if isOpening(m) {
		d = onlyBlocks(d)
	}
	d = enforce.WithConsent(s.at, enforce.Call{Client: enforce.ProxyClient, Action: a, Input: gate.Argument("method", m.method)}, d)
	wayOn := ""
	if m.isCall() || d.Verdict() != gate.Pass || d.Consent != "" {
		wayOn = enforce.Record(s.at, enforce.ProxyClient, a, d)
	}
	if d.Verdict() == gate.Pass {
		return s.forward(m, raw)
	}
	if m.id == nil {
		return routing{}
	}
	refusal := strings.TrimSpace(d.Explain(false) + "\n" + wayOn)
	if m.isCall() {
		return routing{back: failedCall(m, refusal)}
	}
	return routing{back: failure(m.id, codeRefused, refusal)}
}

// isOpening reports whether a request only greets the server, or asks what it offers.
func isOpening(m message) bool {
	return m.method == "initialize" || m.method == "server/discover" || strings.HasSuffix(m.method, "/list")
}

// onlyBlocks is the decision on the server's running at all. Under an AUTH rule for the whole server, its calls wait for consent.
func onlyBlocks(d gate.Decision) gate.Decision {
	d.Reasons = slices.DeleteFunc(d.Reasons, func(r gate.Reason) bool { return r.Code.Meaning().Verdict == gate.Auth })
	return d
}

func (s *session) forward(m message, raw jsontext.Value) routing {
	if m.isRequest() {
		s.unanswered.Add(1)
	}
	return routing{onward: raw}
}

func (s *session) actionOf(m message) (gate.Action, error) {
	var tool string
	var input jsontext.Value
	var err error
	switch {
	case m.isCall():
		tool, input, err = parseCall(m.params)
		if err != nil {
			return gate.Action{}, err
		}
	case m.method == "resources/read", m.method == "prompts/get":
		input = withoutMeta(m.params)
	}
	arguments, err := gate.ParseArguments(input)
	return s.action(tool, arguments), err
}

// unreadable reports a message that was not relayed, and returns the error for whoever waits for it.
func (s *session) unreadable(sender string, id jsontext.Value, cause error) jsontext.Value {
	d := gate.Refuse(gate.Because(gate.PayloadUnreadable, "a message from the %s was not relayed: %v", sender, cause))
	enforce.Record(s.at, enforce.ProxyClient, s.action("", gate.Arguments{}), d)
	fmt.Fprintln(s.stderr, d.Explain(false))
	if id == nil && errors.Is(cause, errNotJSON) {
		return failure(nil, codeParse, d.Explain(false))
	}
	return failure(id, codeInvalid, d.Explain(false))
}
