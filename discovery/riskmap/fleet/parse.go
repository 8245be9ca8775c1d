package fleet

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/internal/text/escape"
)

// maxServers keeps one machine from flooding a fleet's map and its pull requests.
const maxServers = 10_000

// A parsed inventory leaves its servers as text, since most are the same on many machines.
type parsed struct {
	Header
	Servers []jsontext.Value `json:"servers"`
}

// parse reads an inventory but for its servers. line is 0 when no one line is at fault.
func parse(data []byte, now time.Time) (inv parsed, line int, err error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return inv, 0, err
	}
	err = json.Unmarshal(text, &inv)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return inv, textfile.Line(text, int(syntax.ByteOffset)), errors.New("it is not valid JSON")
	}
	day, dateErr := time.Parse(time.DateOnly, inv.Date)
	switch {
	case inv.Kind != kind:
		err = errors.New("it is not an inventory")
	case inv.Schema > schema:
		err = fmt.Errorf("it has schema %d, which needs a newer doorman", inv.Schema)
	case err != nil:
		err = misshapen(err)
	case inv.Servers == nil || inv.Configs < 0 || inv.Unread < 0 || !severe(inv.Findings):
		err = errors.New("its servers, counts or findings are missing or invalid")
	case !label(inv.Machine):
		err = errors.New("its machine is not an id of letters, digits and hyphens")
	case dateErr != nil:
		err = errors.New("its date is not a day such as 2027-01-31")
	case day.After(now.AddDate(0, 0, 2)): // it would never go stale
		err = fmt.Errorf("its date, %s, is in the future", inv.Date)
	case len(inv.Servers) > maxServers:
		err = fmt.Errorf("it lists more than the limit of %d servers", maxServers)
	}
	return inv, 0, err
}

// misshapen names the field at fault and, unlike the parser's error, never quotes its value.
func misshapen(err error) error {
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok && semantic.JSONPointer != "" {
		return fmt.Errorf("its %s is invalid", escape.Clip(string(semantic.JSONPointer[1:]), 60))
	}
	return errors.New("it is not an object")
}

func parseServer(text jsontext.Value) (Server, error) {
	var s Server
	if err := json.Unmarshal(text, &s); err != nil {
		return s, misshapen(err)
	}
	patterned := func(u identity.Use) bool { return u.Identity.IsPattern() }
	subject := s.subject()
	switch {
	case !label(s.Client) || !label(string(s.Scope)) || !severe(s.Findings):
		return s, errors.New("its client, scope or findings are invalid")
	case !slices.Contains([]discovery.Transport{discovery.Stdio, discovery.HTTP, discovery.SSE, discovery.WebSocket}, s.Transport):
		return s, errors.New("its transport is not stdio, http, sse or ws")
	case patterned(subject.Use) || slices.ContainsFunc(subject.Also, patterned):
		return s, errors.New("its identity has a wildcard, which only a registry may hold")
	}
	if _, found := secrets.First(string(text)); found {
		return s, errors.New("it holds a credential")
	}
	// Sources are asked about these spellings and native lists admit them, so each must be the identity's own.
	if id, spelling := launch.Address(s.URL); id != s.Identity || spelling != s.URL {
		s.URL = ""
	}
	if !starts(s.Command, s.Use) {
		s.Command = nil
	}
	return s, nil
}

// starts reports whether a command line, whole and by itself, starts a package or bridges to a remote server.
func starts(command []string, use identity.Use) bool {
	l := launch.Bare(command)
	return len(l.Packages) > 0 && l.Identity.Kind() != identity.Command && (identity.Use{Identity: l.Identity, Version: l.Version}) == use && launch.Whole(command) && slices.Equal(l.CommandLine, command)
}

func severe(findings []Finding) bool {
	return !slices.ContainsFunc(findings, func(f Finding) bool { return !label(f.Rule) || f.Severity == risk.None })
}

// label reports whether text is a short id, such as a client's or a rule's.
func label(text string) bool {
	return text != "" && len(text) <= 64 && !strings.ContainsFunc(text, func(r rune) bool {
		return (r|0x20 < 'a' || r|0x20 > 'z') && (r < '0' || r > '9') && r != '-' && r != '_' && r != '.'
	})
}
