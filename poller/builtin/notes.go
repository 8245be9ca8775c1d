package builtin

import (
	"slices"

	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry/manifest"
)

// usageNotes says how to use a server, given its findings and its tools' tiers.
func usageNotes(r Result) []string {
	found := func(rule string) bool {
		return slices.ContainsFunc(r.Findings, func(f poller.Finding) bool { return f.Rule == rule })
	}
	switch {
	case found(checkTLS):
		return []string{"Use the server's https address: anyone on the path can read and rewrite what it sends. It was not contacted."}
	case r.HardFail != "":
		return []string{
			"Do not connect an agent to this server: it reads this text before it calls any tool.",
			"If a quoted text is harmless, add its digest to a [[false_match]] in doorman.toml, with a reason.",
		}
	}
	var notes []string
	for _, advice := range []struct {
		tier manifest.Tier
		text string
	}{
		{manifest.Critical, "Never auto-approve these, which run code, move money or destroy a whole store: "},
		{manifest.High, "Keep confirmation on for these, which delete, send, read secrets or are marked destructive: "},
	} {
		var names []string
		for _, t := range r.Ratings {
			if t.Tier == advice.tier {
				names = append(names, t.Name)
			}
		}
		if names != nil {
			notes = append(notes, advice.text+some(names, 5)+".")
		}
	}
	for _, advice := range []struct{ rule, text string }{
		{"secretive", "It asks the agent to leave some things unsaid: read its tool calls, not only the replies."},
		{"skips-consent", "It asks the agent not to wait for you: leave the client's own prompts on."},
		{"steering", "It presses the agent to use it: enable it only in projects that need it."},
		{"tool-names", "Some tool names are missing or repeated: clients differ in which definition they use."},
		{"read-only-claims", "Its read-only hints are doubtful: do not auto-approve by them."},
		{"tool-annotations", "It does not mark what is read-only: treat every tool as one that may change something."},
		{"tool-descriptions", "Some tools are not described: name them in your prompt if you want them used."},
		{"tool-inputs", "Some inputs are not described: check the arguments that the agent guesses."},
		{"clean-output", "It logs to standard output, which makes strict clients disconnect."},
	} {
		if found(advice.rule) {
			notes = append(notes, advice.text)
		}
	}
	return notes
}
