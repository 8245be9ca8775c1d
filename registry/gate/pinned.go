package gate

import (
	"strings"

	"github.com/doorman/doorman/registry/manifest"
)

// toolStanding holds a call to the server's pinned tool list.
func toolStanding(a Action) []Reason {
	r := a.Server.Standing
	list, err := r.PinnedTools()
	if err != nil {
		return []Reason{damagedPin(err)}
	}
	var tier manifest.Tier
	if list != nil {
		for _, tool := range list.Tools {
			if a.calls(tool.Name) {
				tier = max(tier, tool.Tier())
			}
		}
	}
	isPinned := tier != 0
	switch {
	case a.Ambiguous && !isPinned && !a.Approved(NameAmbiguous) && r.Status.Allowed():
		return []Reason{ambiguity(a)}
	case list == nil || a.Tool == "":
		return nil
	case !isPinned && r.Entry.ToolsPartial && a.Changed:
		return []Reason{poisonedTool(a)}
	case !isPinned && r.Entry.ToolsPartial:
		return nil
	case a.Changed:
		return []Reason{changedTool(a)}
	case !isPinned:
		return []Reason{unpinnedTool(a)}
	case tier == manifest.Critical:
		return []Reason{Because(ToolCritical, "%q of %s is rated critical: it runs code, moves money or destroys a whole store",
			Shown(a.Tool, maxName), a.Server.label())}
	}
	return nil
}

func ambiguity(a Action) Reason {
	head, _, _ := strings.Cut(a.Tool, "__")
	other := Shown(a.Server.Name+"__"+head, maxName)
	return Because(NameAmbiguous, "the client does not say whether this is a tool of %s or of an unknown server %q", a.Server.label(), other).
		WithFix("If it is the former, a person can %s.", approval(a, NameAmbiguous))
}

func damagedPin(err error) Reason {
	return Because(RegistryDamaged, "%v", err).WithFix("A person can restore it from git; `doorman check` shows what is wrong.")
}

func unpinnedTool(a Action) Reason {
	return Because(ToolUnpinned, "%q is not among the pinned tools of %s", Shown(a.Tool, maxName), a.Server.label())
}

func changedTool(a Action) Reason {
	return Because(ToolChanged, "%s describes %q differently than its pinned list", a.Server.label(), Shown(a.Tool, maxName)).
		WithFix("A person can review the change with `doorman poll`.")
}

func poisonedTool(a Action) Reason {
	return Because(ToolPoisoned, "%q of %s is not pinned, and holds injection-shaped text", Shown(a.Tool, maxName), a.Server.label()).
		WithFix("A person can see the text with `doorman grade --launch`.")
}

// Screen returns the judge of the tools that a server lists: one that does not
// pass is kept from the agent. It returns nil if the server's allow pins no tools.
// poisoned is asked only about the tools that a partial list lacks.
func (p Policy) Screen(s Server, poisoned func(manifest.Tool) bool) func(manifest.Tool) Decision {
	list, err := s.Standing.PinnedTools()
	if err != nil {
		return func(manifest.Tool) Decision { return Refuse(damagedPin(err)) }
	}
	if list == nil {
		return nil
	}
	digests := map[string]bool{}
	for _, tool := range list.Tools {
		digests[tool.Digest()] = true
	}
	return func(tool manifest.Tool) Decision {
		a := Action{Server: s, Tool: tool.Name}
		_, known := list.Find(tool.Name)
		// A definition that could not be read cannot be searched either.
		mayBeUnlisted := s.Standing.Entry.ToolsPartial && tool.JSON != nil
		switch {
		case digests[tool.Digest()]:
			return Decision{}
		case known:
			return p.decision(changedTool(a))
		case mayBeUnlisted && poisoned(tool):
			return p.decision(poisonedTool(a))
		case mayBeUnlisted, a.Approved(ToolUnpinned):
			return Decision{}
		}
		return p.decision(unpinnedTool(a).withApproval(a))
	}
}
