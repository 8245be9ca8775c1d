package agent

import (
	"cmp"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/doorman/doorman/cmd/internal/agent/python"
)

// candidate is a place that may hold a prompt.
type candidate struct {
	file, variable string
	bindings       []*python.Binding
}

// otherPrompts returns every prompt but the profile's main one, by file and name.
// Each holds only its own text: where it uses another prompt, that one answers for the rest.
func (w *Workspace) otherPrompts(modules []*python.Module, main candidate) ([]prompt, error) {
	var candidates []candidate
	for _, m := range modules {
		for _, c := range promptCandidates(m) {
			isMain := c.file == main.file && c.variable == main.variable
			if !isMain && !w.profile.Ignore.covers(fullName(c.file, c.variable)) {
				candidates = append(candidates, c)
			}
		}
	}
	inCandidate := bindingSet(append(candidates, main)...)
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return !w.holdsPrompt(c, inCandidate) })
	inPrompt := bindingSet(append(candidates, main)...)
	var prompts []prompt
	for _, c := range candidates {
		p, err := w.buildPrompt(c, nil, inPrompt)
		if err != nil {
			return nil, err
		}
		prompts = append(prompts, p)
	}
	return prompts, nil
}

func bindingSet(candidates ...candidate) map[*python.Binding]bool {
	set := map[*python.Binding]bool{}
	for _, c := range candidates {
		for _, b := range c.bindings {
			set[b] = true
		}
	}
	return set
}

// holdsPrompt tells a prompt from a value such as PROMPT_FILE = "a.txt", and from one that only passes another candidate on.
func (w *Workspace) holdsPrompt(c candidate, inCandidate map[*python.Binding]bool) bool {
	tracer := python.NewTracer(w.module, io.Discard, inCandidate)
	isCalledPrompt := strings.HasSuffix(strings.ToLower(c.variable), "prompt") && !isInline(c.variable)
	return slices.ContainsFunc(c.bindings, func(b *python.Binding) bool {
		if isCalledPrompt && python.Strip(b.Value.Opening()) != "" {
			return true
		}
		// A candidate that cannot be traced is kept, so that building it reports the error.
		text, err := tracer.Text(b)
		return err != nil || isProse(text)
	})
}

// isProse looks for a line of several words, or for a script that may need no spaces between them.
func isProse(text string) bool {
	for line := range strings.Lines(text) {
		if len(strings.Fields(line)) > 1 {
			return true
		}
	}
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) && !unicode.Is(unicode.Latin, r) })
}

// promptCandidates returns those of one module, sorted by name.
func promptCandidates(m *python.Module) []candidate {
	byName := namedCandidates(m)
	maps.Copy(byName, inlineCandidates(m, byName))
	var all []candidate
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		all = append(all, candidate{file: m.Path, variable: name, bindings: byName[name]})
	}
	return all
}

// namedCandidates returns the variables and functions that their name, file, decorator or first words mark as prompts.
func namedCandidates(m *python.Module) map[string][]*python.Binding {
	inPromptsFile := saysPrompt(path.Base(m.Path)) || slices.Contains(strings.Split(m.Path, "/"), "prompts")
	marks := func(b *python.Binding) bool {
		if b.Stmt.IsFunction() && slices.ContainsFunc(b.Stmt.Decorators(), saysPrompt) {
			return true
		}
		isAssignment := b.Value != nil && b.Value == b.Stmt.Value
		if inPromptsFile && !b.Stmt.InFunction() && (isAssignment || b.Stmt.IsFunction()) {
			return true
		}
		return isAssignment && addressesModel(b.Value)
	}
	byName := map[string][]*python.Binding{}
	for _, name := range m.Names() {
		bindings := m.Bindings(name)
		onlyImported := !slices.ContainsFunc(bindings, func(b *python.Binding) bool { return !b.IsImport() })
		if !onlyImported && (nameRank(name) > 0 || slices.ContainsFunc(bindings, marks)) {
			byName[name] = bindings
		}
	}
	return byName
}

// inlineCandidates returns the text that is handed to a model outside the named candidates. It goes by
// the variable or function that it is in, as in triage.instructions or ask.messages.
func inlineCandidates(m *python.Module, named map[string][]*python.Binding) map[string][]*python.Binding {
	taken := map[*python.Expr]bool{}
	for _, bindings := range named {
		for _, b := range bindings {
			taken[b.Value] = true
			if b.Stmt.IsFunction() {
				for _, result := range b.Stmt.Returns() {
					taken[result.Value] = true
				}
			}
		}
	}
	byName := map[string][]*python.Binding{}
	for _, s := range m.All {
		if s.IsDocstring() {
			continue
		}
		s.Inspect(func(e *python.Expr) bool {
			if taken[e] {
				return false
			}
			for _, f := range promptFields(e) {
				if !taken[f.Value] {
					taken[f.Value] = true
					name := cmp.Or(s.Owner(), "module") + "." + f.Name
					byName[name] = append(byName[name], &python.Binding{Stmt: s, Value: f.Value})
				}
			}
			return !taken[e]
		})
	}
	return byName
}

// isInline tells the name of an inline candidate from that of a variable.
func isInline(name string) bool { return strings.Contains(name, ".") }

// promptFields returns the parts of an expression that are meant for a model.
func promptFields(e *python.Expr) []python.Field {
	if text := messageText(e); text != nil {
		return []python.Field{{Name: "messages", Value: text}}
	}
	if addressesModel(e) {
		return []python.Field{{Name: "text", Value: e}}
	}
	return slices.DeleteFunc(e.Fields(), func(f python.Field) bool {
		return nameRank(f.Name) == 0 || strings.ContainsAny(f.Name, " :")
	})
}

// messageText returns the text of SystemMessage(text), PromptTemplate.from_template(text), model.invoke("text"),
// {"role": "system", "content": text} or ("system", text), or nil.
func messageText(e *python.Expr) *python.Expr {
	call := e.Call()
	isMessage := slices.Contains([]string{"SystemMessage", "HumanMessage", "UserMessage"}, call.Function.Name())
	isTemplate := strings.HasSuffix(call.Function.Name(), "PromptTemplate") || strings.HasSuffix(call.Object.Name(), "PromptTemplate")
	if isMessage || isTemplate {
		return cmp.Or(e.Field("content", "template", "messages"), first(call.Arguments))
	}
	asksModel := slices.Contains([]string{"invoke", "ainvoke", "run_sync", "generate_content"}, call.Function.Member())
	if asksModel && first(call.Arguments).Opening() != "" {
		return call.Arguments[0]
	}
	if isRole(e.Field("role")) {
		return e.Field("content", "parts")
	}
	items := e.Items()
	if len(items) == 2 && isRole(items[0]) && e.Fields() == nil {
		return items[1]
	}
	return nil
}

func isRole(e *python.Expr) bool {
	return slices.Contains([]string{"system", "developer", "user", "human"}, strings.ToLower(cmp.Or(e.Opening(), e.Member())))
}

// first returns nil for no expressions.
func first(all []*python.Expr) *python.Expr {
	if len(all) == 0 {
		return nil
	}
	return all[0]
}

// addressesModel reports whether a text opens as prompts do.
func addressesModel(e *python.Expr) bool {
	const enough = 20
	text := python.Strip(e.Opening())
	text = strings.ToLower(text[:min(len(text), enough)])
	openings := []string{"you are a ", "you are an ", "you are the ", "you're a ", "you're an ", "your task is ", "your job is ", "act as a"}
	return slices.ContainsFunc(openings, func(opening string) bool { return strings.HasPrefix(text, opening) })
}

func saysPrompt(name string) bool {
	lower := strings.ToLower(name)
	return strings.Contains(lower, "prompt") || strings.Contains(lower, "instruction")
}

// nameRank says how strongly a name suggests the system prompt: 0 for not at all, up to 3 for one like SYSTEM_PROMPT.
func nameRank(name string) int {
	lower := strings.ToLower(name)
	saysSystem := strings.Contains(lower, "system") || strings.HasPrefix(lower, "sys_")
	saysMessage := strings.Contains(lower, "content") || strings.Contains(lower, "message") || strings.Contains(lower, "msg")
	switch {
	case saysSystem && (saysPrompt(name) || saysMessage):
		return 3
	case lower == "system", lower == "instructions":
		return 2
	case saysPrompt(name), strings.HasSuffix(lower, "_system"):
		return 1
	case slices.Contains([]string{"rules", "persona", "backstory", "preamble", "system_template", "state_modifier"}, lower):
		return 1
	}
	return 0
}
