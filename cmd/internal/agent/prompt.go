package agent

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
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
	// partial is set when text leaves a result out, and included once it is in the prompt.
	partial, included bool
}

func (w *Workspace) readPrompt() (prompt, error) {
	p := prompt{file: cmp.Or(w.profile.Prompt.TargetFile, defaultTarget), variable: cmp.Or(w.profile.Prompt.VariableName, defaultVariable)}
	m, err := w.source(p.file)
	if err != nil {
		return p, err
	}
	helpers, err := w.helpers(m)
	if err != nil {
		return p, err
	}
	bindings, hash := m.Bindings(p.variable), sha256.New()
	tracer := python.NewTracer(w.module, hash, bindings)
	var plain, literal strings.Builder
	for _, b := range bindings {
		text, whole := fold(b, helpers)
		if plain.WriteString(text); plain.Len() > textfile.MaxSize {
			return p, cannotJudge("%s: the prompt is %w", b.Stmt.Position(), textfile.ErrTooLarge)
		}
		if fmt.Fprintf(hash, "%d:%s", len(text), text); !whole {
			if text, err = tracer.Text(b); err != nil {
				return p, err
			}
			p.dynamic = append(p.dynamic, dynamicText{b.Stmt.Position(), text})
		}
		literal.WriteString(text)
	}
	for _, h := range helpers {
		// An import that the tracer cannot follow must not hide a helper.
		if p.dynamic == nil || h.included {
			continue
		}
		text, err := tracer.Results(h.def)
		if err != nil {
			return p, err
		}
		if text != "" {
			p.dynamic = append(p.dynamic, dynamicText{h.def.Position(), text})
			literal.WriteString(text)
		}
	}
	if p.plain, p.literal = plain.String(), literal.String(); p.dynamic != nil {
		p.dynamicDigest = hex.EncodeToString(hash.Sum(nil))
	}
	if python.Strip(p.plain+p.literal) == "" {
		return p, cannotJudge("%s gives the variable %s no literal text; correct variable_name in the profile", p.file, p.variable)
	}
	return p, nil
}

// fold returns the plain text of a binding, and whether that is all of its text.
func fold(b *python.Binding, helpers []*helper) (text string, whole bool) {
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
	for _, h := range called {
		whole = whole && !h.partial
	}
	for _, h := range called {
		h.included = h.included || whole
	}
	return text, whole
}

// helpers loads those of the profile's helper functions that m calls.
func (w *Workspace) helpers(m *python.Module) ([]*helper, error) {
	var helpers []*helper
	for _, named := range w.profile.Prompt.Helpers {
		if !m.Calls(named.FunctionName) {
			continue
		}
		home, err := w.source(cmp.Or(named.TargetFile, m.Path))
		if err != nil {
			return nil, err
		}
		h := &helper{def: home.Function(named.FunctionName)}
		if h.def == nil {
			return nil, cannotJudge("%s has no top-level function %s; correct helper_functions in the profile", home.Path, named.FunctionName)
		}
		var text strings.Builder
		for _, result := range h.def.Returns() {
			folded, ok := result.Value.Fold(nil)
			text.WriteString(folded)
			h.partial = h.partial || !ok
		}
		if h.text = text.String(); !h.partial && python.Strip(h.text) == "" {
			return nil, cannotJudge("%s: the helper function %s returns no text", h.def.Position(), named.FunctionName)
		}
		helpers = append(helpers, h)
	}
	return helpers, nil
}
