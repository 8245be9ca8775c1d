package fix

import (
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/configedit"
	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/internal/file/tree"
	"github.com/doorman/doorman/internal/secrets"
)

// moves returns a repair for each secret of a server.
func (r *run) moves(s discovery.Server) []repair {
	if !r.holdsSecret[s.Config] {
		return nil
	}
	var repairs []repair
	for _, l := range risk.Literals(s.Definition) {
		if !r.open[keyOf(s, risk.LiteralSecret.ID, l.Place)] {
			continue
		}
		prepare := func(c *configedit.Config, e discovery.Entry) (configedit.Edit, Change, string) {
			return r.move(c, e, l)
		}
		repairs = append(repairs, repair{what: l.Place, line: l.Value.Line, prepare: prepare, repeats: true})
	}
	return repairs
}

func canMove(s discovery.Server, place string) bool {
	for _, l := range risk.Literals(s.Definition) {
		if l.Place == place {
			_, obstacle := findSecret(s, l)
			return obstacle == ""
		}
	}
	return false
}

func (r *run) move(c *configedit.Config, e discovery.Entry, l risk.Literal) (configedit.Edit, Change, string) {
	part, obstacle := findSecret(e.Server, l)
	switch {
	case obstacle != "":
		return configedit.Edit{}, Change{}, obstacle
	case r.shared[e.Config]:
		return configedit.Edit{}, Change{}, "links make its file the config of several clients, which may spell a reference differently"
	case r.secrets == nil:
		return configedit.Edit{}, Change{}, "name a private file for it with --secrets FILE"
	}
	change := Change{Kind: Secret, Line: l.Value.Line, Was: secrets.Mask, Note: l.Place}
	if e.Client == clients.Codex && l.Field == clients.Env {
		change.Variable = l.Name
		if !r.secrets.claim(l.Name, part.Reveal()) {
			return configedit.Edit{}, Change{}, ownNameOnly + l.Name + " has another value"
		}
	} else {
		change.Variable = r.secrets.variableFor(l.Variable(e.Name), part.Reveal())
	}
	var edit configedit.Edit
	if e.Client == clients.Codex {
		edit, change.Is = forward(c.Source, e, l, change.Variable)
		return edit, change, ""
	}
	change.Is = clients.ExpansionIn(e.Client, e.Config).Reference(change.Variable)
	edit = c.Rewrite(part, change.Is)
	edit.Holds = func(was, is discovery.Entry) bool { return is.Use == was.Use }
	return edit, change, ""
}

// findSecret returns the part of a value that a variable can take the place of.
func findSecret(s discovery.Server, l risk.Literal) (part configedit.Part, obstacle string) {
	expansion := clients.ExpansionIn(s.Client, s.Config)
	if s.Client == clients.Codex {
		obstacle = whyNotForwarded(s, l)
	} else if !expansion.Covers(l.Field) || expansion.Reported {
		obstacle = "its client is not known to expand a variable there"
	}
	if obstacle != "" {
		return part, obstacle
	}
	if s.Scope == clients.Subagent {
		return part, "its client is not known to expand a variable in an agent's file"
	}
	span, found := secretSpan(s, l)
	part = configedit.Part{Of: l.Value, Span: span}
	switch {
	case !found || l.Value.At.End == 0 || secrets.Reference(part.Reveal()):
		return part, "it cannot be told apart from the text around it"
	case strings.ContainsAny(part.Reveal(), expansion.Mangles+"\x00"):
		return part, "it has characters that its client would change in a variable"
	case changesIdentity(s, l, part.Replaced("${VARIABLE}")):
		return part, "it is part of the server's identity, which a registry could then no longer recognise"
	}
	return part, ""
}

// secretSpan is all of a variable or a header, and only the secret itself of anything else.
func secretSpan(s discovery.Server, l risk.Literal) (span tree.Span, found bool) {
	value := l.Value.Reveal()
	isWhole := l.Field == clients.Env || l.Field == clients.Header
	match, found := secrets.Locate(l.Name, value)
	switch {
	case s.Client == clients.Codex && !l.IsBearerToken():
		return tree.Span{End: len(value)}, true
	case isWhole && !secrets.Reference(value), !found && l.Field == clients.Args && !strings.ContainsAny(value, " /"):
		match, found = secrets.Bare(value), true
	}
	return tree.Span{Start: match.Start, End: match.End}, found && match.End > match.Start
}

// changesIdentity is so for a token in the path of a URL, and for an argument that tells servers apart.
func changesIdentity(s discovery.Server, l risk.Literal, rewritten string) bool {
	switch l.Field {
	case clients.URL:
		id, _ := launch.Address(rewritten)
		return id != s.Identity
	case clients.Command, clients.Args:
		words := s.Definition.Words()
		argv := discovery.Reveal(words)
		was := launch.Bare(argv).Identity
		argv[slices.Index(words, l.Value)] = rewritten
		return launch.Bare(argv).Identity != was
	}
	return false
}
