package agent

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/doorman/doorman/cmd/internal/agent/python"
)

// Hints say where the prompt and the tools are. What is left empty is searched for.
type Hints struct {
	PromptFile, Variable, Decorator string
}

// toolDecorators are those of the common agent frameworks.
var toolDecorators = []string{defaultDecorator, "function_tool", "tool_plain", "kernel_function", "beta_tool"}

// detect returns the parts of a profile that depend on the repository.
func (w *Workspace) detect(hints Hints) (promptProfile, toolsProfile, error) {
	modules, unparsed, err := w.ownModules()
	if err != nil {
		return promptProfile{}, toolsProfile{}, err
	}
	candidates := modules
	if hints.PromptFile != "" {
		m, err := w.namedModule(hints.PromptFile)
		if err != nil {
			return promptProfile{}, toolsProfile{}, err
		}
		candidates = []*python.Module{m}
	}
	prompt := w.likeliestPrompt(candidates, hints.Variable)
	if prompt.TargetFile == "" {
		err := fmt.Errorf("found no system prompt in the Python files of %s; name it with --prompt-file and --variable", w.repo.Name())
		return promptProfile{}, toolsProfile{}, errors.Join(err, unparsed)
	}
	return prompt, likeliestTools(modules, hints.Decorator, prompt.TargetFile), nil
}

// likeliestTools picks the decorator that most functions have. If none has any, the tools are expected in promptFile.
func likeliestTools(modules []*python.Module, wanted, promptFile string) toolsProfile {
	decorators := toolDecorators
	if wanted != "" {
		decorators = []string{wanted}
	}
	best := toolsProfile{TargetFile: promptFile, DecoratorName: cmp.Or(wanted, defaultDecorator)}
	bestCount := 0
	for _, decorator := range decorators {
		var files []string
		count := 0
		for _, m := range modules {
			if defs := decorated(m, decorator); len(defs) > 0 {
				files = append(files, m.Path)
				count += len(defs)
			}
		}
		if count > bestCount {
			best = toolsProfile{TargetFile: files[0], ExtraFiles: files[1:], DecoratorName: decorator}
			bestCount = count
		}
	}
	return best
}

// ownModules parses the repository's Python, less its tests. unparsed is the error of the first file that it had to leave out.
func (w *Workspace) ownModules() (modules []*python.Module, unparsed, err error) {
	skip := func(folderName string) bool { return isGenerated(folderName) || strings.HasPrefix(folderName, ".") }
	err = w.repo.walk(skip, func(name string) error {
		if path.Ext(name) != ".py" || isTest(name) {
			return nil
		}
		m, err := w.module(name)
		unparsed = cmp.Or(unparsed, err)
		if m != nil {
			modules = append(modules, m)
		}
		return nil
	})
	return modules, unparsed, err
}

func isTest(file string) bool {
	parts := strings.Split(file, "/")
	if slices.Contains(parts, "tests") || slices.Contains(parts, "test") {
		return true
	}
	base := path.Base(file)
	return strings.HasPrefix(base, "test_") || strings.HasSuffix(base, "_test.py")
}

// promptScore is how much a variable looks like the system prompt. An earlier field outweighs the later ones.
type promptScore struct {
	nameRank   int
	textLength int
	// assigned prefers the file that assigns the variable to one that imports it.
	assigned bool
}

func (s promptScore) beats(other promptScore) bool {
	if s.nameRank != other.nameRank {
		return s.nameRank > other.nameRank
	}
	if s.textLength != other.textLength {
		return s.textLength > other.textLength
	}
	return s.assigned && !other.assigned
}

// likeliestPrompt picks the variable with the best score, among those that have any text.
func (w *Workspace) likeliestPrompt(modules []*python.Module, wanted string) promptProfile {
	var best promptProfile
	var bestScore promptScore
	for _, m := range modules {
		for _, name := range m.Names() {
			rank := promptRank(name, wanted)
			if rank == 0 {
				continue
			}
			bindings := m.Bindings(name)
			score := promptScore{
				nameRank:   rank,
				textLength: w.literalLength(bindings),
				assigned:   slices.ContainsFunc(bindings, func(b *python.Binding) bool { return b.Plain }),
			}
			if score.textLength > 0 && score.beats(bestScore) {
				best = promptProfile{TargetFile: m.Path, VariableName: name}
				bestScore = score
			}
		}
	}
	return best
}

func (w *Workspace) literalLength(bindings []*python.Binding) int {
	tracer := python.NewTracer(w.module, io.Discard, bindings)
	length := 0
	for _, b := range bindings {
		// If this variable is picked, reading the prompt reports the error.
		text, _ := tracer.Text(b)
		length += len(python.Strip(text))
	}
	return length
}

// promptRank says how strongly a name suggests the system prompt: 0 for not at all, up to 3 for one like SYSTEM_PROMPT.
// If the user named a variable, only that one counts.
func promptRank(name, wanted string) int {
	if name == wanted {
		return 1
	}
	if wanted != "" {
		return 0
	}
	lower := strings.ToLower(name)
	saysSystem := strings.Contains(lower, "system") || strings.HasPrefix(lower, "sys_")
	saysPrompt := strings.Contains(lower, "prompt") || strings.Contains(lower, "instruction")
	saysMessage := strings.Contains(lower, "content") || strings.Contains(lower, "message") || strings.Contains(lower, "msg")
	switch {
	case saysSystem && (saysPrompt || saysMessage):
		return 3
	case lower == "system", lower == "instructions":
		return 2
	case saysPrompt, lower == "rules", lower == "persona":
		return 1
	}
	return 0
}
