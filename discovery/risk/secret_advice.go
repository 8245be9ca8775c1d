package risk

import (
	"slices"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/clients"
)

// secretAdvice says how to get a secret out of one field of one client's config.
func secretAdvice(s *discovery.Server, l Literal) string {
	variable := l.Variable(s.Name)
	expansion := clients.ExpansionIn(s.Client, s.Config)
	if slices.Contains(expansion.Withholds, variable) {
		variable = "MCP_" + variable
	}
	switch {
	case l.Field == 0:
		return "Take it out: only a name belongs there."
	case expansion.Covers(l.Field):
		return "Move it to the environment and write " + expansion.Reference(variable) + " instead."
	case s.Client == clients.Codex && l.Field == clients.Env:
		return "Export " + l.Name + ", and list that name in env_vars instead."
	case s.Client == clients.Codex && l.IsBearerToken():
		return "Export the token as " + variable + ", and name that in bearer_token_env_var instead."
	case s.Client == clients.Codex && l.Field == clients.Header:
		return "Export it as " + variable + ", and name that in env_http_headers instead."
	case s.Client == clients.Codex && l.Field == clients.URL:
		return "Codex expands nothing in a URL. If the server also takes it as a header, use bearer_token_env_var or env_http_headers."
	case s.Client == clients.Codex && l.Field == clients.Args:
		return "Codex expands nothing in args. If the server also reads it from a variable, export that and list it in env_vars."
	case s.Client == clients.ClaudeCode && l.Name == "oauth.clientSecret":
		return "Remove it, and add the server again with `claude mcp add --client-secret`, which keeps it outside the config."
	case s.Client == "goose" && l.Field == clients.Env:
		return "Store it with `goose configure`, and list " + l.Name + " in env_keys instead."
	case s.Client == "continue" && l.Field != clients.Setting:
		return "Move it to ~/.continue/.env and write ${{ secrets." + variable + " }} instead."
	}
	const unexpanded = "The client is not known to expand a variable there. "
	if s.Transport == discovery.Stdio {
		return unexpanded + "Start the server through a secret store's runner, such as `op run --`, so that the file holds no value."
	}
	return unexpanded + "Sign in with OAuth if the server offers that; else keep the file private and out of git."
}
