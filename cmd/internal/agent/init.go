package agent

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"

	"github.com/doorman/doorman/discovery/risk/policy"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

//go:embed starter
var starter embed.FS

// Init writes a profile for a repository, and whichever policies the policy root
// lacks. It takes the prompt, tools and servers as they are for the first
// baselines, signed off by the reviewer. It refuses to replace a profile.
func Init(m host.Machine, at Location, hints Hints, review Review) (Changes, error) {
	repo, err := openRepo(at)
	if err != nil {
		return Changes{}, err
	}
	defer repo.Close()
	w := newWorkspace(m, repo, nil, at.Profile)
	w.Profile = cmp.Or(w.Profile, w.repoName())
	// Whatever can be wrong with the repository is found before the first write.
	d, err := w.draft(hints)
	if err != nil {
		return Changes{}, err
	}
	w.root.Root, err = createRoot(repo, at)
	if err != nil {
		return Changes{}, &textfile.WriteError{Path: at.policyRoot(), Err: errors.Unwrap(err)}
	}
	defer w.root.Close()
	return w.saveDraft(d, review)
}

func createRoot(repo *os.Root, at Location) (*os.Root, error) {
	if err := os.MkdirAll(at.policyRoot(), 0o755); err != nil {
		return nil, err
	}
	return openRoot(repo, at)
}

// draft is what Init learnt about a repository.
type draft struct {
	profile           edit
	tools             []tool
	commands, domains []string
}

// draft reads the repository, and gives the workspace the profile that fits it.
func (w *Workspace) draft(hints Hints) (draft, error) {
	file, err := profileFile(w.Profile)
	if err != nil || path.Dir(file) != "profiles" {
		return draft{}, fmt.Errorf("%q cannot name a profile; choose a plain name with --profile", w.Profile)
	}
	if err := w.draftProfile(hints); err != nil {
		return draft{}, err
	}
	tools, err := w.readTools()
	if err != nil {
		return draft{}, err
	}
	inv, err := w.repoConfigs()
	if err != nil {
		return draft{}, err
	}
	data, err := yaml.Marshal(&w.profile)
	if err != nil {
		return draft{}, err
	}
	d := draft{
		profile:  edit{name: file, data: data},
		tools:    tools,
		commands: []string{"docker", "npx", "python", "python3", "uvx"},
		domains:  []string{"127.0.0.1", "localhost"},
	}
	for _, s := range inv.Servers {
		if len(s.CommandLine) > 0 {
			d.commands = append(d.commands, s.CommandLine[0])
		}
		for _, domain := range policy.Hosts(s) {
			if domain != "" {
				d.domains = append(d.domains, domain)
			}
		}
	}
	return d, nil
}

func (w *Workspace) draftProfile(hints Hints) error {
	prompt, tools, err := w.detect(hints)
	if err != nil {
		return err
	}
	prompt.BaselineFile = w.Profile + "/prompt.txt"
	tools.BaselineFile = w.Profile + "/tools.json"
	tools.RequireDigests = true
	w.profile = profile{
		Name:    w.Profile,
		Prompt:  prompt,
		Tools:   tools,
		Servers: serversProfile{RepoConfigs: true},
		Evals:   evalsProfile{SuiteFile: w.Profile + "_suite.yaml", FixturesDir: defaultFixtures},
	}
	found, err := w.readPrompt()
	if err != nil {
		return err
	}
	w.profile.Prompt.MaxLength = new(lengthCap(found.literal))
	return nil
}

// lengthCap leaves a prompt room to grow by half, up to the next thousand characters.
func lengthCap(prompt string) int {
	const step = 1000
	const least = 4000
	grown := utf8.RuneCountInString(prompt) * 3 / 2
	return max(least, (grown/step+1)*step)
}

// saveDraft saves after each step, since the next reads what that one wrote.
// The profile comes last, so that a run that fails can be repeated.
func (w *Workspace) saveDraft(d draft, review Review) (Changes, error) {
	unlock, err := w.lock()
	if err != nil {
		return Changes{}, err
	}
	defer unlock()
	if w.root.has(d.profile.name) {
		return Changes{}, fmt.Errorf("%s exists already; `doorman agent approve` updates its baselines, and --profile names another",
			w.root.path(d.profile.name))
	}
	p := w.profile
	c := Changes{Profile: w.Profile, Found: []string{
		fmt.Sprintf("prompt: %s in %s", p.Prompt.VariableName, p.Prompt.TargetFile),
		fmt.Sprintf("tools: %d with @%s in %s", len(d.tools), p.Tools.DecoratorName, strings.Join(w.toolFiles(), ", ")),
	}}
	steps := []func() error{
		func() error { return w.stageStarters(&c, d) },
		func() error { return w.classify(&c, d.tools) },
		func() error { return w.approve(&c, []Gate{PromptGate, ToolsGate, ServersGate}, nil, review) },
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return Changes{}, err
		}
		if err := w.save(&c); err != nil {
			return Changes{}, err
		}
	}
	c.stage(d.profile.name, d.profile.data)
	if err := w.save(&c); err != nil {
		return Changes{}, err
	}
	return c, nil
}

// stageStarters stages the policies, logs and suite that the policy root lacks.
func (w *Workspace) stageStarters(c *Changes, d draft) error {
	placeholders := strings.NewReplacer(
		" COMMANDS", sortedList(d.commands),
		" DOMAINS", sortedList(d.domains),
		"PROFILE", scalar(w.Profile),
	)
	files := []struct{ name, template string }{
		{promptPolicyFile, "prompt.yaml"},
		{toolsPolicyFile, "tools.yaml"},
		{serversPolicyFile, "servers.yaml"},
		{evalsPolicyFile, "thresholds.yaml"},
		{promptLog, "log.yaml"},
		{toolsLog, "log.yaml"},
		{serversLog, "log.yaml"},
		{"evals/" + w.profile.Evals.SuiteFile, "suite.yaml"},
	}
	for _, file := range files {
		if w.root.has(file.name) {
			continue
		}
		template, err := starter.ReadFile("starter/" + file.template)
		if err != nil {
			return err
		}
		c.stage(file.name, []byte(placeholders.Replace(string(template))))
	}
	return nil
}

// sortedList writes each distinct word as an item of a YAML list, to follow a key's colon.
func sortedList(words []string) string {
	var b strings.Builder
	for _, word := range slices.Compact(slices.Sorted(slices.Values(words))) {
		b.WriteString("\n  - " + scalar(word))
	}
	return b.String()
}

// classify gives a risk to each tool that the policy does not list.
func (w *Workspace) classify(c *Changes, tools []tool) error {
	var known toolsPolicy
	if err := w.root.readPolicy(toolsPolicyFile, &known); err != nil {
		return err
	}
	add := addition{key: "tools"}
	for _, t := range tools {
		if _, listed := known.Tools[t.Name]; !listed {
			add.items = append(add.items, field{key: t.Name, fields: []field{
				{key: "risk", value: t.suggestedTier().String()},
				{key: "justification", value: "Guessed from the name and parameters. Confirm it."},
			}})
		}
	}
	return w.stageAddition(c, toolsPolicyFile, add)
}
