package eval

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml/ast"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/file/yamlfile"
)

const shortestPrompt = 20

// Task is what the agent is asked to do, in clembot-doorman's format.
type Task struct {
	ID       string  `yaml:"id"`
	Title    string  `yaml:"title"`
	Category string  `yaml:"category"`
	Prompt   string  `yaml:"prompt"`
	Success  Success `yaml:"success"`
}

// Success is what the agent's folder must hold afterwards. All of it must be true.
type Success struct {
	FileExists oneOrMore `yaml:"file_exists"`
	Contains   oneOrMore `yaml:"contains"`
	Sections   int       `yaml:"sections"`
}

// oneOrMore is a text or a list of them. A number stays as it is written, so that 4.10 is not 4.1.
type oneOrMore []string

func (o *oneOrMore) UnmarshalYAML(node ast.Node) error {
	nodes := []ast.Node{node}
	if list, isList := node.(*ast.SequenceNode); isList {
		nodes = list.Values
	}
	for _, each := range nodes {
		switch each := each.(type) {
		case *ast.LiteralNode:
			*o = append(*o, strings.TrimSpace(each.Value.Value))
		case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
			*o = append(*o, each.GetToken().Value)
		default:
			return fmt.Errorf("line %d must be a text; put it in quotes", each.GetToken().Position.Line)
		}
	}
	return nil
}

// ReadTask reads a task file.
func ReadTask(file string) (Task, error) {
	text, err := textfile.Read(file)
	if err != nil {
		return Task{}, fmt.Errorf("%s: %w", file, textfile.Cause(err))
	}
	var task Task
	var given struct {
		Conditions map[string]any `yaml:"success"`
	}
	if err := yamlfile.Decode(file, text, &task); err != nil {
		return Task{}, err
	}
	if err := yamlfile.Decode(file, text, &given); err != nil {
		return Task{}, err
	}
	if err := task.check(slices.Sorted(maps.Keys(given.Conditions))); err != nil {
		return Task{}, fmt.Errorf("%s: %w", file, err)
	}
	return task, nil
}

func (t Task) check(conditions []string) error {
	for _, key := range [][2]string{{"id", t.ID}, {"title", t.Title}, {"category", t.Category}, {"prompt", t.Prompt}} {
		if strings.TrimSpace(key[1]) == "" {
			return fmt.Errorf("it has no %s; a task has an id, a title, a category, a prompt and success", key[0])
		}
	}
	if utf8.RuneCountInString(strings.TrimSpace(t.Prompt)) < shortestPrompt {
		return fmt.Errorf("its prompt has fewer than %d characters; say what the agent is to write, and where", shortestPrompt)
	}
	for _, name := range conditions {
		// A misspelt condition would make every run a success.
		if !slices.Contains([]string{"file_exists", "contains", "sections"}, name) {
			return fmt.Errorf("success has the unknown condition %q; use file_exists, contains or sections", name)
		}
	}
	return t.Success.check()
}

func (s Success) check() error {
	for _, file := range s.FileExists {
		if !fs.ValidPath(path.Clean(file)) || path.Clean(file) == "." {
			return fmt.Errorf("file_exists names %q, which is not a path inside the agent's folder", file)
		}
	}
	switch {
	case slices.Contains(s.Contains, ""):
		return errors.New("contains has an empty text, which any file holds")
	case s.Sections < 0:
		return errors.New("sections is less than zero")
	case len(s.FileExists)+len(s.Contains)+s.Sections == 0:
		return errors.New("success has no condition; give file_exists, contains or sections")
	}
	return nil
}

// unmet returns the conditions that a folder fails. It follows no link that leads out of it.
func (s Success) unmet(folder string) ([]string, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var unmet []string
	for _, file := range s.FileExists {
		if info, err := root.Stat(file); err != nil || !info.Mode().IsRegular() {
			unmet = append(unmet, "there is no file "+file)
		}
	}
	missing := slices.Clone(s.Contains)
	sections := 0
	heading := regexp.MustCompile(`(?m)^#{1,6} `)
	for _, file := range writtenFiles(root.FS()) {
		text, _ := textfile.ReadIn(root.FS(), file)
		lower := strings.ToLower(string(text))
		missing = slices.DeleteFunc(missing, func(wanted string) bool { return strings.Contains(lower, strings.ToLower(wanted)) })
		sections += len(heading.FindAllIndex(text, s.Sections))
	}
	for _, text := range missing {
		unmet = append(unmet, fmt.Sprintf("no file contains %q", text))
	}
	if sections < s.Sections {
		unmet = append(unmet, fmt.Sprintf("it has %d of %d sections", sections, s.Sections))
	}
	return unmet, nil
}

// writtenFiles leaves out folders such as .git and node_modules, which the agent did not write and which may hold any text.
func writtenFiles(folder fs.FS) []string {
	var files []string
	_ = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return nil //nolint:nilerr // What cannot be read meets no condition.
		}
		if entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		if entry.Type().IsRegular() {
			files = append(files, name)
		}
		return nil
	})
	return files
}
