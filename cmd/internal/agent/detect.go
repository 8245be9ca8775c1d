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
var toolDecorators = [...]string{defaultDecorator, "function_tool", "tool_plain", "kernel_function", "beta_tool"}

// detect returns the part of a profile that depends on the repository.
func (w *Workspace) detect(hints Hints) (p promptProfile, t toolsProfile, err error) {
	modules, unparsed, err := w.ownModules()
	if err != nil {
		return p, t, err
	}
	candidates := modules
	if hints.PromptFile != "" {
		m, err := w.source(hints.PromptFile)
		if err != nil {
			return p, t, err
		}
		candidates = []*python.Module{m}
	}
	if p = w.likeliestPrompt(candidates, hints.Variable); p.TargetFile == "" {
		return p, t, errors.Join(fmt.Errorf("found no system prompt in the Python files of %s; name it with --prompt-file and --variable", w.repo.Name()), unparsed)
	}
	t = toolsProfile{TargetFile: p.TargetFile, DecoratorName: cmp.Or(hints.Decorator, defaultDecorator)}
	most := 0
	for _, decorator := range toolDecorators {
		decorator = cmp.Or(hints.Decorator, decorator)
		var files []string
		count := 0
		for _, m := range modules {
			if n := len(decorated(m, decorator)); n > 0 {
				files, count = append(files, m.Path), count+n
			}
		}
		if count > most {
			most, t = count, toolsProfile{TargetFile: files[0], ExtraFiles: files[1:], DecoratorName: decorator}
		}
	}
	return p, t, nil
}

// ownModules parses the repository's Python, less its tests. unparsed is the first file that it had to leave out.
func (w *Workspace) ownModules() (modules []*python.Module, unparsed, err error) {
	err = w.repo.walk(false, func(name string) error {
		base := path.Base(name)
		inTests := slices.ContainsFunc(strings.Split(name, "/"), func(dir string) bool { return dir == "tests" || dir == "test" })
		if path.Ext(base) != ".py" || inTests || strings.HasPrefix(base, "test_") || strings.HasSuffix(base, "_test.py") {
			return nil
		}
		m, err := w.module(name)
		if unparsed = cmp.Or(unparsed, err); m != nil {
			modules = append(modules, m)
		}
		return nil
	})
	return modules, unparsed, err
}

// likeliestPrompt picks the variable with the most telling name, and of those the one with the most text.
func (w *Workspace) likeliestPrompt(modules []*python.Module, variable string) promptProfile {
	var best promptProfile
	bestScore := []int{0, 0, 0}
	for _, m := range modules {
		for _, name := range m.Names() {
			rank := promptRank(name, variable)
			if rank == 0 {
				continue
			}
			bindings := m.Bindings(name)
			tracer := python.NewTracer(w.module, io.Discard, bindings)
			length, own := 0, 0
			for _, b := range bindings {
				text, _ := tracer.Text(b)
				if length += len(python.Strip(text)); b.Plain {
					own = 1
				}
			}
			if score := []int{rank, length, own}; length > 0 && slices.Compare(score, bestScore) > 0 {
				best, bestScore = promptProfile{TargetFile: m.Path, VariableName: name}, score
			}
		}
	}
	return best
}

func promptRank(name, wanted string) int {
	lower := strings.ToLower(name)
	system := strings.Contains(lower, "system") || strings.HasPrefix(lower, "sys_")
	text := strings.Contains(lower, "prompt") || strings.Contains(lower, "instruction")
	switch {
	case name == wanted:
		return 1
	case wanted != "":
		return 0
	case system && (text || strings.Contains(lower, "content") || strings.Contains(lower, "message") || strings.Contains(lower, "msg")):
		return 3
	case lower == "system", lower == "instructions":
		return 2
	case text, lower == "rules", lower == "persona":
		return 1
	}
	return 0
}
