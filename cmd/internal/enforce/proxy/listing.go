package proxy

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/cmd/internal/enforce"
	"github.com/doorman/doorman/poller/builtin"
	"github.com/doorman/doorman/registry/gate"
	"github.com/doorman/doorman/registry/manifest"
)

func (s *session) fromServer(l line) routing {
	if l.tail != nil {
		s.unanswered.Add(-1)
		return routing{onward: join([]jsontext.Value{s.unreadable("server", idOf(l), errTooLarge)}, false)}
	}
	// Servers print banners on stdout, and no reader finds a message in a line without a brace.
	if bytes.IndexByte(l.text, '{') < 0 {
		return routing{onward: l.text}
	}
	return through(l.text, s.judgeResponse)
}

// judgeResponse screens every result that holds tools, whatever its id: clients match ids loosely.
func (s *session) judgeResponse(raw jsontext.Value, m message, err error) routing {
	if err == nil && m.isRequest() && m.method != "ping" {
		// A revoked server may no longer ask the client's model or user anything.
		a := s.action("", gate.Arguments{})
		d := onlyBlocks(s.decide(a))
		if d.Verdict() != gate.Pass {
			enforce.Record(s.at, enforce.ProxyClient, a, d)
			return routing{back: failure(m.id, codeRefused, "doorman: refused")}
		}
	}
	if m.method == "" && m.id != nil {
		s.unanswered.Add(-1)
	}
	var listed jsontext.Value
	if err == nil && m.result.Kind() == '{' {
		var values []jsontext.Value
		values, err = members(m.result, "tools")
		listed = values[0]
	}
	if err == nil && listed.Kind() != '[' {
		return routing{onward: raw}
	}
	count := 0
	_ = each(listed, '[', func(string, jsontext.Value) { count++ })
	if count > manifest.MaxTools {
		err = fmt.Errorf("it lists %w", manifest.ErrTooManyTools)
	}
	switch screen := s.screen(listed); {
	case screen == nil:
		return routing{onward: raw}
	case err == nil:
		return routing{onward: s.withhold(raw, listed, screen)}
	case m.id == nil:
		s.unreadable("server", nil, err)
		return routing{}
	}
	return routing{onward: s.unreadable("server", m.id, err)}
}

// screen returns the judge of listed tools, or nil if any tool may be shown.
func (s *session) screen(listed jsontext.Value) func(manifest.Tool) gate.Decision {
	use := s.action("", gate.Arguments{})
	use.Server.Standing = s.at.JudgeWatched(s.registries)
	policy, err := enforce.Policy(s.at)
	d := onlyBlocks(policy.Decide(use))
	if err != nil {
		d = enforce.InvalidSettings(err)
	}
	if d.Verdict() != gate.Pass {
		return func(manifest.Tool) gate.Decision { return d }
	}
	detector := sync.OnceValue(func() builtin.ToolScreen {
		// Policy has just read the settings, and without them no text is excused.
		settings, _ := s.at.SettingsFiles().Load()
		page, _ := elements(listed)
		return builtin.NewToolScreen(page, settings.FalseMatches)
	})
	return policy.Screen(use.Server, func(tool manifest.Tool) bool { return detector().Poisoned(tool) })
}

// withhold returns a response without the tools that do not pass. All else but the hints for caches keeps its bytes.
func (s *session) withhold(raw, listed jsontext.Value, screen func(manifest.Tool) gate.Decision) jsontext.Value {
	// Withheld tools are reported one by one only up to this many a page.
	const maxReported = 50
	entries, _ := elements(listed)
	var kept []jsontext.Value
	differs := map[string]bool{}
	for i, entry := range entries {
		withheldSoFar := i - len(kept)
		// A definition that cannot be read has no name, and so matches no pinned tool.
		tool, _ := manifest.NewTool(entry)
		d := screen(tool)
		if d.Enforced() == gate.Block {
			differs[tool.Name] = true
			s.differing.Store(tool.Name, tool)
		} else if !differs[tool.Name] {
			s.differing.Delete(tool.Name)
		}
		if len(d.Reasons) > 0 && withheldSoFar < maxReported {
			enforce.Record(s.at, enforce.ProxyClient, s.action(tool.Name, gate.Arguments{}), d)
		}
		if d.Verdict() == gate.Pass {
			kept = append(kept, entry)
		} else if withheldSoFar < maxReported {
			fmt.Fprintf(s.stderr, "doorman: withheld a tool: %s [%s]\n", d.Reasons[0].Message, d.Reasons[0].Code)
		}
	}
	if len(kept) == len(entries) {
		return raw
	}
	return withoutCaching(replaced(raw, listed, array(kept)))
}
