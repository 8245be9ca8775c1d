package agent

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/doorman/doorman/cmd/internal/agent/python"
)

// Hints say where the main prompt is, and what else marks a tool. What is left empty is searched for.
type Hints struct {
	PromptFile, Variable, Decorator string
}

// detectMainPrompt picks the prompt that the profile names.
func (w *Workspace) detectMainPrompt(hints Hints) (promptProfile, error) {
	all, err := w.readSources()
	if err != nil {
		return promptProfile{}, err
	}
	modules := all.modules
	if hints.PromptFile != "" {
		m, err := w.namedModule(hints.PromptFile)
		if err != nil {
			return promptProfile{}, err
		}
		modules = []*python.Module{m}
	}
	main := w.likeliestPrompt(modules, hints.Variable)
	if main.TargetFile == "" {
		err := fmt.Errorf("found no system prompt in the Python files of %s; name it with --prompt-file and --variable", w.repo.Name())
		return promptProfile{}, errors.Join(err, errors.Join(all.unread...))
	}
	return main, nil
}

// promptScore is how much a candidate looks like the system prompt. An earlier field outweighs the later ones.
type promptScore struct {
	// hasOwnText prefers a prompt to a variable that only passes it on, and to one that names its file.
	hasOwnText bool
	nameRank   int
	textLength int
	// assigned prefers the file that assigns the variable to one that imports it.
	assigned bool
}

func (s promptScore) beats(other promptScore) bool {
	if s.hasOwnText != other.hasOwnText {
		return s.hasOwnText
	}
	if s.nameRank != other.nameRank {
		return s.nameRank > other.nameRank
	}
	if s.textLength != other.textLength {
		return s.textLength > other.textLength
	}
	return s.assigned && !other.assigned
}

// likeliestPrompt picks the candidate with the best score, among those that have any text. If the user named one, only that counts.
func (w *Workspace) likeliestPrompt(modules []*python.Module, wanted string) promptProfile {
	var candidates []candidate
	for _, m := range modules {
		if wanted == "" {
			candidates = append(candidates, promptCandidates(m)...)
		} else {
			candidates = append(candidates, candidate{file: m.Path, variable: wanted, bindings: promptBindings(m, wanted)})
		}
	}
	inCandidate := bindingSet(candidates...)
	var best promptProfile
	var bestScore promptScore
	for _, c := range candidates {
		score := promptScore{
			hasOwnText: w.holdsPrompt(c, inCandidate),
			nameRank:   nameRank(c.variable),
			textLength: w.literalLength(c),
			assigned:   slices.ContainsFunc(c.bindings, func(b *python.Binding) bool { return b.Plain }),
		}
		if score.textLength > 0 && score.beats(bestScore) {
			best = promptProfile{TargetFile: c.file, VariableName: c.variable}
			bestScore = score
		}
	}
	return best
}

func (w *Workspace) literalLength(c candidate) int {
	tracer := python.NewTracer(w.module, io.Discard, bindingSet(c))
	length := 0
	for _, b := range c.bindings {
		// If this candidate is picked, reading the prompt reports the error.
		text, _ := tracer.Text(b)
		length += len(python.Strip(text))
	}
	return length
}
