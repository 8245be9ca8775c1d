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

// prompt is what a repository's source says about its system prompt.
type prompt struct {
	file, variable string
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

func (p prompt) digest() string {
	sum := sha256.Sum256([]byte(python.Strip(p.plain)))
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

func (w *Workspace) readPrompt() (prompt, error) {
	p := prompt{
		file:     cmp.Or(w.profile.Prompt.TargetFile, defaultTarget),
		variable: cmp.Or(w.profile.Prompt.VariableName, defaultVariable),
	}
	m, err := w.namedModule(p.file)
	if err != nil {
		return p, err
	}
	helpers, err := w.helpers(m)
	if err != nil {
		return p, err
	}
	bindings := m.Bindings(p.variable)
	builder := promptBuilder{helpers: helpers, hash: sha256.New()}
	builder.tracer = python.NewTracer(w.module, builder.hash, bindings)
	for _, b := range bindings {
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
	if python.Strip(p.plain+p.literal) == "" {
		return p, violationf("%s gives the variable %s no literal text; correct variable_name in the profile", p.file, p.variable)
	}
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
