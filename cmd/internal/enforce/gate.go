package enforce

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/text/wording"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/gate"
)

// Limits on one run. The waits add up to less than hook.Timeout.
const (
	maxPayload   = 64 << 20
	payloadWait  = 3 * time.Second
	decisionWait = 4 * time.Second
	logWait      = 500 * time.Millisecond
)

// Limits on what a note shows of names.
const (
	maxShownName  = 128
	maxShownNames = 10
)

// outcome is a decision with what it was made on.
type outcome struct {
	// client is nil if neither the payload nor --client tells.
	client   *hook.Client
	session  standing.Session
	action   gate.Action
	decision gate.Decision
	// resourceTool is the client's own tool, if the call reads or lists resources.
	resourceTool string
	// input and goesToProxy are as in [Call]. The second is set only for a call that does not pass.
	input       gate.Arguments
	goesToProxy bool
	// note goes with a refusal.
	note string
}

// AnswerHook judges the payload on stdin. given is the client of --client, or nil. Whatever goes wrong, the answer blocks.
func AnswerHook(session standing.Session, given *hook.Client, stdin io.Reader) hook.Answer {
	o := decide(session, given, stdin)
	wayOn, _ := within(logWait, func() (string, error) { return o.record(), nil })
	if wayOn != "" && !o.client.CanAsk {
		o.note = strings.TrimSpace(wayOn + "\n" + o.note)
	}
	return o.client.Answer(o.decision, o.note)
}

func decide(session standing.Session, given *hook.Client, stdin io.Reader) outcome {
	data, err := within(payloadWait, func() ([]byte, error) { return readPayload(stdin) })
	if err != nil {
		return outcome{client: given, session: session, decision: unreadable(err)}
	}
	o, err := within(decisionWait, func() (outcome, error) { return judge(session, given, data).withConsent(), nil })
	if err != nil {
		reason := gate.Because(gate.GateFailed, "the gate could not decide: %v", err).WithFix("A person can run `doorman doctor`.")
		return outcome{client: given, session: session, decision: gate.Refuse(reason)}
	}
	return o
}

func (o outcome) withConsent() outcome {
	call := Call{Client: o.clientID(), Action: o.action, Input: o.input, GoesToProxy: o.goesToProxy}
	o.decision = WithConsent(o.session, call, o.decision)
	return o
}

// record logs a call of the client's own tools only when there is something to say about it.
func (o outcome) record() (wayOn string) {
	namesServer := o.action.Server.Name != "" || !o.action.Server.Identity.IsZero()
	if !namesServer && o.resourceTool == "" && len(o.decision.Reasons) == 0 {
		return ""
	}
	o.action.ResourceTool = o.resourceTool
	return Record(o.session, o.clientID(), o.action, o.decision)
}

func (o outcome) clientID() string {
	if o.client == nil {
		return ""
	}
	return o.client.ID
}

// within turns a panic, or work that outlasts its limit, into an error.
func within[T any](limit time.Duration, work func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		r := result{err: errors.New("an internal error stopped it")}
		defer func() {
			_ = recover() // its value could quote an argument
			done <- r
		}()
		r.value, r.err = work()
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-time.After(limit):
		var zero T
		return zero, errors.New("it took longer than the limit of " + limit.String())
	}
}

func readPayload(stdin io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(stdin, maxPayload+1))
	if len(data) > maxPayload {
		return nil, errors.New("it is larger than the limit of 64 MiB")
	}
	return data, err
}

func unreadable(err error) gate.Decision {
	return gate.Refuse(gate.Because(gate.PayloadUnreadable, "the hook's payload cannot be read: %v", err).
		WithFix("A person can run `doorman doctor` to check how the hook is wired."))
}

func judge(session standing.Session, given *hook.Client, data []byte) outcome {
	call, err := hook.Parse(data, given)
	call = withFolders(call, session.Machine)
	if call.Investigate != nil {
		call = call.Investigate(session.Machine, call)
	}
	o := outcome{
		client:  call.Client,
		session: session.In(call.Dirs[0]),
		action:  gate.Action{Kind: call.Kind, Tool: call.Tool, Arguments: call.Arguments, Dir: call.Cwd},

		resourceTool: call.Resources.Tool,
		input:        call.Input,
	}
	if err != nil {
		o.decision = unreadable(err)
		return o
	}
	if call.Ignored || call.JudgedElsewhere != nil && call.JudgedElsewhere(o.session.Machine) {
		return o
	}
	if call.ForEveryServer() {
		o.judgeEveryServer(call)
		return o
	}
	if call.Kind == gate.MCP {
		o.judgeServers(call)
		return o
	}
	// Broken settings must not take away the tools that can repair them. They leave the mode at enforce.
	policy, _ := Policy(o.session)
	o.decision = policy.Decide(o.action)
	return o
}

// withFolders makes a call's folders absolute, and gives it those that its payload lacks.
func withFolders(call hook.Call, m host.Machine) hook.Call {
	if call.Client != nil && call.Client.ProjectVariable != "" {
		if dir := m.Getenv(call.Client.ProjectVariable); dir != "" {
			call.Dirs = []string{dir}
		}
	}
	if len(call.Dirs) == 0 {
		call.Dirs = []string{call.Cwd}
	}
	for i, dir := range call.Dirs {
		if len(dir) > 2 && dir[0] == '/' && dir[2] == ':' {
			dir = dir[1:] // an editor on Windows may send the path of a URI, /c:/work
		}
		call.Dirs[i] = m.Abs(dir)
	}
	if !filepath.IsAbs(call.Cwd) {
		m.Cwd = call.Dirs[0]
		call.Cwd = m.Abs(call.Cwd)
	}
	return call
}

// judgeServers takes the strictest decision among the servers that the call may be for.
func (o *outcome) judgeServers(call hook.Call) {
	call, found := lookUp(o.session.Machine, call)
	// In a workspace of several folders, the project is the one that defines the server.
	if len(found.Matches) > 0 && slices.Contains(call.Dirs, found.Matches[0].Server.Project) {
		o.session = o.session.In(found.Matches[0].Server.Project)
	}
	actions := actionsOf(o.session, call, found.Matches)
	var servers []*gate.Server
	for i := range actions {
		servers = append(servers, &actions[i].Server)
	}
	o.session.JudgeCall(servers...)

	policy, err := Policy(o.session)
	o.decision = gate.Decision{Reasons: []gate.Reason{noServer()}, Monitor: policy.Monitor}
	for i, action := range actions {
		decision := policy.Decide(action)
		if i == 0 || decision.Stricter(o.decision) {
			o.action = action
			o.decision = decision
		}
	}
	for _, problem := range found.Unreadable {
		o.decision.Reasons = slices.Insert(o.decision.Reasons, 0, unreadableConfig(problem))
	}
	if err != nil {
		o.decision = InvalidSettings(err)
	}
	if o.decision.Verdict() != gate.Pass {
		o.note = strings.TrimSpace(collision(call, actions) + "\n" + refusalNote(o.session))
		o.goesToProxy = slices.ContainsFunc(found.Matches, isProxied)
	}
}

func isProxied(match discovery.Match) bool {
	_, ok := match.Server.Definition.ProxyLine()
	return ok
}

// collision says which servers' names a client has made alike, if a call was judged for more than one. Otherwise it returns "".
func collision(call hook.Call, actions []gate.Action) string {
	var names []string
	for _, a := range actions {
		if a.Server.Name != "" {
			names = registry.Union(names, a.Server.Name)
		}
	}
	if call.FullName == "" || len(names) < 2 {
		return ""
	}
	quoted := func(name string) string { return `"` + gate.Shown(name, maxShownName) + `"` }
	const format = "doorman: the server names %s collide in %s's spelling: %s could be a tool of any of them, so it has to pass for each.\n" +
		"A person can rename one of them in its config."
	title := clients.Title(cmp.Or(call.ConfigsOf, call.Client.ID))
	return fmt.Sprintf(format, wording.FewAs(names, maxShownNames, quoted), title, quoted(call.FullName))
}

func noServer() gate.Reason {
	return gate.Because(gate.NameAmbiguous, "the call does not say which server it is for").
		WithFix("A person can run `doorman install` for this client, or start the server through `doorman proxy`.")
}

func unreadableConfig(problem discovery.Problem) gate.Reason {
	return gate.Because(gate.ConfigUnreadable, "a config that could define the server cannot be read: %v", problem).
		WithFix("A person can repair that file.")
}
