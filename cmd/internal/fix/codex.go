package fix

import (
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/discovery/configedit"
	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/internal/file/tree"
	"github.com/doorman/doorman/internal/secrets"
)

// Codex expands nothing. Its entries name the variables that it is to pass on, or to send as headers.

const ownNameOnly = "Codex passes a variable on only under its own name, and "

// whyNotForwarded returns why Codex cannot take a secret from a variable, or "".
func whyNotForwarded(s discovery.Server, l risk.Literal) string {
	isReadByOthers := func(prefix string) bool { return strings.HasPrefix(l.Name, prefix) }
	switch {
	case l.Field == clients.Header:
		return ""
	case l.Field != clients.Env || !secrets.IsVariableName(l.Name):
		return "Codex takes only a server's variables and headers from the environment"
	case !s.UserNamed:
		return ownNameOnly + "a project may not choose what your shell exports"
	case !secrets.SecretName(l.Name) || slices.ContainsFunc([]string{"OPENAI_", "CODEX_", "ANTHROPIC_", "GEMINI_", "AWS_"}, isReadByOthers):
		return ownNameOnly + "other programs would then heed " + l.Name
	}
	return ""
}

// forward returns the edit that takes a secret out of an entry and names a variable instead, and the setting that says so.
func forward(text configedit.Source, e discovery.Entry, l risk.Literal, variable string) (edit configedit.Edit, setting string) {
	name := configedit.Quote(variable)
	from, to, value := "env", "env_vars", "["+name+"]"
	if l.IsBearerToken() {
		from, to, value = "http_headers", "bearer_token_env_var", name
	} else if l.Field == clients.Header {
		from, to, value = "http_headers", "env_http_headers", "{ "+configedit.Quote(l.Name)+" = "+name+" }"
	}
	edit.Keys = []string{from, to}
	edit.Holds = func(was, is discovery.Entry) bool { return forwards(was, is, l, variable) }
	table, existing := e.Holder.Get(from), e.Holder.Get(to)
	anchor := e.Holder.First("command", "url")
	if table.Get(l.Name) == nil || anchor == nil {
		return edit, ""
	}
	switch {
	case existing == nil:
		edit.Splices = append(edit.Splices, text.AddAfter(e.Holder, anchor, to, value))
	case existing.Is(tree.Array):
		edit.Splices = append(edit.Splices, text.Prepend(existing, []string{name}))
	case len(existing.Members()) > 0:
		edit.Splices = append(edit.Splices, text.AddAfter(existing, existing.Items[0], l.Name, name))
	}
	edit.Splices = append(edit.Splices, text.Remove(table, table.Get(l.Name)))
	return edit, to + " = " + value
}

// forwards reports whether an entry has lost just one variable or header, and now takes that from the environment.
func forwards(was, is discovery.Entry, l risk.Literal, variable string) bool {
	isSame := func(a, b discovery.Pair) bool { return a.Name == b.Name && a.Value.Reveal() == b.Value.Reveal() }
	isMoved := func(p discovery.Pair) bool { return p.Value == l.Value }
	isNamed := func(p discovery.Pair) bool { return strings.EqualFold(p.Name, l.Name) && p.Value.Reveal() == variable }
	before, after := was.Definition, is.Definition
	others := slices.DeleteFunc(slices.Concat(before.Env, before.Headers), isMoved)
	return is.Use == was.Use && slices.EqualFunc(others, slices.Concat(after.Env, after.Headers), isSame) &&
		len(after.Forwarded) == len(before.Forwarded)+1 && slices.ContainsFunc(after.Forwarded, isNamed)
}
