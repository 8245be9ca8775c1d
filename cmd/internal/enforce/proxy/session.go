package proxy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/cmd/internal/enforce"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/registry/gate"
	"github.com/doorman/doorman/registry/manifest"
)

// logName is the client of the proxy's records in the decision log.
const logName = "proxy"

// session judges the messages between one client and one server.
type session struct {
	at     standing.Session
	server gate.Server
	stderr io.Writer
	// unanswered counts the requests that the server still owes a response.
	unanswered atomic.Int64
	// differing holds, by name, the manifest.Tool that was last listed unlike the pinned one.
	differing sync.Map
}

// passage is what becomes of a line: the part that goes on, and the answers that go back.
type passage struct{ onward, back []byte }

// verdict is what becomes of one message; onward is nil if it stops here.
type verdict struct{ onward, back jsontext.Value }

// through applies a judge to each message of a line, and keeps the line's bytes
// if it changed none. The judge is also told if the line as a whole is unreadable.
func through(text []byte, judge func(jsontext.Value, message, error) verdict) passage {
	messages, batch, lineErr := split(text)
	if lineErr != nil {
		messages, batch = []jsontext.Value{text}, false
	}
	var onward, back []jsontext.Value
	untouched := true
	for _, raw := range messages {
		m, err := parseMessage(raw)
		v := judge(raw, m, cmp.Or(lineErr, err))
		untouched = untouched && bytes.Equal(v.onward, raw)
		if v.onward != nil {
			onward = append(onward, v.onward)
		}
		if v.back != nil {
			back = append(back, v.back)
		}
	}
	if untouched {
		return passage{onward: text}
	}
	return passage{join(onward, batch), join(back, batch)}
}

// decide judges an action on the registry as it is now.
func (s *session) decide(a gate.Action) gate.Decision {
	policy, err := enforce.Policy(s.at)
	if err != nil {
		return enforce.InvalidSettings(err)
	}
	s.at.JudgeCall(&a.Server)
	if listed, ok := s.differing.Load(a.Tool); ok {
		screen := policy.Screen(a.Server)
		a.Changed = screen != nil && screen(listed.(manifest.Tool)).Enforced() == gate.Block
	}
	return policy.Decide(a)
}

func (s *session) action(tool string, arguments gate.Arguments) gate.Action {
	return gate.Action{Server: s.server, Tool: tool, Arguments: arguments, Dir: s.at.Machine.Cwd}
}

func (s *session) fromClient(l line) passage {
	switch {
	case l.tail != nil:
		return passage{back: join([]jsontext.Value{s.unreadable("client", idOf(l), errTooLarge)}, false)}
	case len(bytes.TrimSpace(l.text)) == 0:
		return passage{onward: l.text}
	}
	return through(l.text, s.judgeRequest)
}

func (s *session) judgeRequest(raw jsontext.Value, m message, err error) verdict {
	if err != nil {
		return verdict{back: s.unreadable("client", m.id, err)}
	}
	// Responses and notifications ask nothing of the server. A call without an id is no notification.
	if m.method == "" || m.method == "ping" || m.id == nil && strings.HasPrefix(m.method, "notifications/") {
		return s.forward(m, raw)
	}
	isCall := strings.EqualFold(m.method, "tools/call")
	a, err := s.actionOf(m, isCall)
	if err != nil {
		return verdict{back: s.unreadable("client", m.id, err)}
	}
	d := s.decide(a)
	if isCall || d.Verdict() != gate.Pass {
		enforce.Record(s.at, logName, a, d)
	}
	switch {
	case d.Verdict() == gate.Pass:
		return s.forward(m, raw)
	case m.id == nil:
		return verdict{}
	case isCall:
		return verdict{back: failedCall(m.id, d.Explain(false))}
	}
	return verdict{back: failure(m.id, codeRefused, d.Explain(false))}
}

func (s *session) forward(m message, raw jsontext.Value) verdict {
	if m.method != "" && m.id != nil {
		s.unanswered.Add(1)
	}
	return verdict{onward: raw}
}

func (s *session) actionOf(m message, isCall bool) (gate.Action, error) {
	var tool string
	var input jsontext.Value
	if isCall {
		values, err := members(m.params, "name", "arguments")
		if err == nil {
			tool, err = stringOf(values[0])
		}
		if input = values[1]; err == nil && tool == "" {
			err = errNotJSON
		}
		if err != nil {
			return gate.Action{}, err
		}
	} else if m.method == "resources/read" || m.method == "prompts/get" {
		input = m.params
	}
	arguments, err := gate.ParseArguments(input)
	return s.action(tool, arguments), err
}

// unreadable reports a message that was not relayed, and returns the error for whoever waits for it.
func (s *session) unreadable(sender string, id jsontext.Value, cause error) jsontext.Value {
	d := gate.Refuse(gate.Because(gate.PayloadUnreadable, "a message from the %s was not relayed: %v", sender, cause))
	enforce.Record(s.at, logName, s.action("", gate.Arguments{}), d)
	fmt.Fprintln(s.stderr, d.Explain(false))
	if id == nil && errors.Is(cause, errNotJSON) {
		return failure(nil, codeParse, d.Explain(false))
	}
	return failure(id, codeInvalid, d.Explain(false))
}
