package agent

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"strings"

	"github.com/doorman/doorman/cmd/internal/agent/python"
	"github.com/doorman/doorman/internal/file/textfile"
)

// prompt is what a repository's source says about one prompt.
type prompt struct {
	file, variable string
	// position is where it is first set.
	position string
	// plain is the text of the plain assignments, which policy-gate-mcp digests.
	plain string
	// literal is all the text that is known without running anything, plain included.
	literal string
	// dynamic are the statements that plain leaves out or only partly holds.
	dynamic []dynamicText
	// dynamicDigest covers those statements, their order and what they refer to. It is "" without any.
	dynamicDigest string
}

// dynamicText is a statement that adds to the prompt otherwise than by a plain assignment of literals.
type dynamicText struct{ position, literal string }

func (p prompt) name() string { return fullName(p.file, p.variable) }

func (p prompt) stripped() string { return python.Strip(p.plain) }

func (p prompt) isBlank() bool { return python.Strip(p.plain+p.literal) == "" }

func (p prompt) dynamicStatements() []string {
	var positions []string
	for _, d := range p.dynamic {
		positions = append(positions, d.position)
	}
	return positions
}

func (p prompt) digest() string {
	sum := sha256.Sum256([]byte(p.stripped()))
	return hex.EncodeToString(sum[:])
}

// helper is a function whose results count as plain text where it is called.
type helper struct {
	def  *python.Stmt
	text string
	// partial is set when text leaves out a result that is not plain.
	partial bool
	// included is set once a plain assignment has put all of text in the prompt.
	included bool
}

// prompts is all that a repository has.
type prompts struct {
	// main is the one that the profile names. It is blank if the repository does not have it.
	main   prompt
	others []prompt
	// absence says why main is blank.
	absence error
	sources sources
}

// readPrompts fails if there is no prompt at all.
func (w *Workspace) readPrompts() (all prompts, err error) {
	target, err := pathInside(".", cmp.Or(w.profile.Prompt.TargetFile, defaultTarget))
	if err != nil {
		return all, err
	}
	main := candidate{file: target, variable: cmp.Or(w.profile.Prompt.VariableName, defaultVariable)}
	m, err := w.module(target)
	if err != nil {
		return all, err
	}
	var helpers []*helper
	if m != nil {
		main.bindings = promptBindings(m, main.variable)
		helpers, err = w.helpers(m)
		if err != nil {
			return all, err
		}
	}
	all.main, err = w.buildPrompt(main, helpers, bindingSet(main))
	if err != nil {
		return all, err
	}
	all.sources, err = w.readSources()
	if err != nil {
		return all, err
	}
	all.others, err = w.otherPrompts(all.sources.modules, main)
	if err != nil {
		return all, err
	}
	if m == nil {
		all.absence = w.noSuchTarget(target)
	} else if all.main.isBlank() {
		all.absence = violationf("%s gives the variable %s no literal text; correct variable_name in the profile", target, main.variable)
	}
	if all.others == nil {
		return all, all.absence
	}
	return all, nil
}

// promptBindings takes the name of a variable, or that of a candidate such as ask.messages.
func promptBindings(m *python.Module, name string) []*python.Binding {
	if isInline(name) {
		return inlineCandidates(m, namedCandidates(m))[name]
	}
	return m.Bindings(name)
}

// buildPrompt follows no name into the bindings in skip, which holds the prompt's own.
func (w *Workspace) buildPrompt(c candidate, helpers []*helper, skip map[*python.Binding]bool) (prompt, error) {
	p := prompt{file: c.file, variable: c.variable}
	if len(c.bindings) > 0 {
		p.position = c.bindings[0].Stmt.Position()
	}
	builder := promptBuilder{helpers: helpers, hash: sha256.New()}
	builder.tracer = python.NewTracer(w.module, builder.hash, skip)
	for _, b := range c.bindings {
		if err := builder.addBinding(b); err != nil {
			return p, err
		}
	}
	if builder.dynamic != nil {
		if err := builder.addRemainingHelpers(); err != nil {
			return p, err
		}
		p.dynamic = builder.dynamic
		p.dynamicDigest = hex.EncodeToString(builder.hash.Sum(nil))
	}
	p.plain = builder.plain.String()
	p.literal = builder.literal.String()
	return p, nil
}

// promptBuilder gathers the parts of a prompt, in source order.
type promptBuilder struct {
	helpers []*helper
	tracer  *python.Tracer
	// hash becomes the dynamic digest. It gets the plain text too, so that it covers the order of all the parts.
	hash           hash.Hash
	plain, literal strings.Builder
	dynamic        []dynamicText
}

func (p *promptBuilder) addBinding(b *python.Binding) error {
	plain, whole := plainText(b, p.helpers)
	p.plain.WriteString(plain)
	if p.plain.Len() > textfile.MaxSize {
		return violationf("%s: the prompt is %w", b.Stmt.Position(), textfile.ErrTooLarge)
	}
	fmt.Fprintf(p.hash, "%d:%s", len(plain), plain)
	if whole {
		p.literal.WriteString(plain)
		return nil
	}
	literal, err := p.tracer.Text(b)
	if err != nil {
		return err
	}
	p.addDynamic(b.Stmt, literal)
	return nil
}

// addRemainingHelpers adds those that the prompt lacks so far. A dynamic
// statement may call one through an import that the tracer cannot follow.
func (p *promptBuilder) addRemainingHelpers() error {
	for _, h := range p.helpers {
		if h.included {
			continue
		}
		literal, err := p.tracer.Results(h.def)
		if err != nil {
			return err
		}
		if literal != "" {
			p.addDynamic(h.def, literal)
		}
	}
	return nil
}

func (p *promptBuilder) addDynamic(s *python.Stmt, literal string) {
	p.dynamic = append(p.dynamic, dynamicText{position: s.Position(), literal: literal})
	p.literal.WriteString(literal)
}

// plainText returns the plain text of a binding, and whether that is all of its text.
// If so, it marks the helpers that the binding calls as included.
func plainText(b *python.Binding, helpers []*helper) (text string, whole bool) {
	if !b.Plain {
		return "", false
	}
	var called []*helper
	text, whole = b.Value.Fold(func(name string) (string, bool) {
		for _, h := range helpers {
			if h.def.Name == name {
				called = append(called, h)
				return h.text, true
			}
		}
		return "", false
	})
	if !whole || slices.ContainsFunc(called, func(h *helper) bool { return h.partial }) {
		return text, false
	}
	for _, h := range called {
		h.included = true
	}
	return text, true
}

// helpers loads those of the profile's helper functions that m calls.
func (w *Workspace) helpers(m *python.Module) ([]*helper, error) {
	var helpers []*helper
	for _, named := range w.profile.Prompt.Helpers {
		if !m.Calls(named.FunctionName) {
			continue
		}
		home, err := w.namedModule(cmp.Or(named.TargetFile, m.Path))
		if err != nil {
			return nil, err
		}
		h, err := readHelper(home, named.FunctionName)
		if err != nil {
			return nil, err
		}
		helpers = append(helpers, h)
	}
	return helpers, nil
}

func readHelper(m *python.Module, name string) (*helper, error) {
	h := &helper{def: m.Function(name)}
	if h.def == nil {
		return nil, violationf("%s has no top-level function %s; correct helper_functions in the profile", m.Path, name)
	}
	var text strings.Builder
	for _, result := range h.def.Returns() {
		folded, isPlain := result.Value.Fold(nil)
		text.WriteString(folded)
		if !isPlain {
			h.partial = true
		}
	}
	h.text = text.String()
	if !h.partial && python.Strip(h.text) == "" {
		return nil, violationf("%s: the helper function %s returns no text", h.def.Position(), name)
	}
	return h, nil
}
