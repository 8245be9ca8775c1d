package agent

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
)

// What policy-gate-mcp assumes, and so what its files may leave out.
const (
	defaultProfile   = "usea"
	defaultTarget    = "do-anything-agent.py"
	defaultVariable  = "system_content"
	defaultDecorator = "tool"
	defaultFixtures  = "fixtures"
)

// profile says where one agent's prompt, tools, servers and evals are.
type profile struct {
	Name    string         `yaml:"name"`
	Prompt  promptProfile  `yaml:"prompt"`
	Tools   toolsProfile   `yaml:"tool_manifest"`
	Servers serversProfile `yaml:"mcp_servers"`
	Evals   evalsProfile   `yaml:"evals"`
	Ignore  ignoreList     `yaml:"ignore"`
}

type promptProfile struct {
	TargetFile   string           `yaml:"target_file"`
	VariableName string           `yaml:"variable_name"`
	BaselineFile string           `yaml:"baseline_file,omitempty"`
	MaxLength    *int             `yaml:"max_length_chars,omitempty"`
	Helpers      []helperFunction `yaml:"helper_functions,omitempty"`
}

type helperFunction struct {
	TargetFile   string `yaml:"target_file"`
	FunctionName string `yaml:"function_name"`
}

type toolsProfile struct {
	TargetFile    string   `yaml:"target_file"`
	ExtraFiles    []string `yaml:"extra_files,omitempty"`
	DecoratorName string   `yaml:"decorator_name"`
	BaselineFile  string   `yaml:"baseline_file,omitempty"`
	// RequireDigests stops the baseline from standing in for a sign-off.
	RequireDigests boolean `yaml:"require_digests"`
}

type serversProfile struct {
	ConfigFile  string  `yaml:"config_file,omitempty"`
	RepoConfigs boolean `yaml:"repo_configs"`
}

type evalsProfile struct {
	SuiteFile   string `yaml:"suite_file"`
	FixturesDir string `yaml:"fixtures_dir"`
}

// boolean also takes the spellings of YAML 1.1, in which existing policies are written.
type boolean bool

func (b *boolean) UnmarshalYAML(node ast.Node) error {
	switch strings.ToLower(node.GetToken().Value) {
	case "true", "yes", "on", "1":
		*b = true
	case "false", "no", "off", "0":
		*b = false
	default:
		return &yaml.SyntaxError{Message: "use true or false", Token: node.GetToken()}
	}
	return nil
}

func profileFile(name string) (string, error) { return pathInside("profiles", name+".yaml") }

func (w *Workspace) loadProfile() error {
	names := w.profileNames()
	dir := w.root.path("profiles")
	if len(names) == 0 {
		return fmt.Errorf("%s holds no profile; run `doorman agent init`, or name another --policy-root", dir)
	}
	if w.Profile == "" {
		w.Profile = chooseProfile(names, w.repoName())
	}
	file, err := profileFile(w.Profile)
	if err != nil {
		return err
	}
	err = w.root.readYAML(file, &w.profile)
	if isMissing(err) {
		return fmt.Errorf("there is no profile %q in %s; choose one with --profile: %s", w.Profile, dir, strings.Join(names, ", "))
	}
	return err
}

func (w *Workspace) profileNames() []string {
	// Glob fails only on a malformed pattern.
	files, _ := fs.Glob(w.root.FS(), "profiles/*.yaml")
	var names []string
	for _, file := range files {
		names = append(names, strings.TrimSuffix(path.Base(file), ".yaml"))
	}
	return names
}

func chooseProfile(names []string, repoName string) string {
	if len(names) == 1 {
		return names[0]
	}
	if slices.Contains(names, repoName) {
		return repoName
	}
	return defaultProfile
}

func (w *Workspace) repoName() string { return filepath.Base(w.machine.Abs(w.repo.Name())) }
