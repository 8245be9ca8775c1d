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

	"github.com/goccy/go-yaml"

	"github.com/doorman/doorman/discovery/risk/policy"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

//go:embed starter
var starter embed.FS

// Init writes a profile for a repository, and whichever policies the policy root
// lacks. It takes the prompts, tools and servers as they are for the first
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
	found             []string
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
	prompts, err := w.readPrompts()
	if err != nil {
		return draft{}, err
	}
	w.profile.Prompt.MaxLength = new(lengthCap(prompts))
	box, err := w.readTools()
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
		found:    describeFound(prompts, box),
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
	prompt, err := w.detectMainPrompt(hints)
	if err != nil {
		return err
	}
	prompt.BaselineFile = w.Profile + "/prompt.txt"
	tools := toolsProfile{
		TargetFile:     prompt.TargetFile,
		DecoratorName:  cmp.Or(hints.Decorator, defaultDecorator),
		BaselineFile:   w.Profile + "/tools.json",
		RequireDigests: true,
	}
	w.profile = profile{
		Name:    w.Profile,
		Prompt:  prompt,
		Tools:   tools,
		Servers: serversProfile{RepoConfigs: true},
		Evals:   evalsProfile{SuiteFile: w.Profile + "_suite.yaml", FixturesDir: defaultFixtures},
	}
	return nil
}

func describeFound(all prompts, box toolbox) []string {
	var found []string
	for _, p := range append([]prompt{all.main}, all.others...) {
		found = append(found, fmt.Sprintf("prompt: %s in %s", p.variable, p.file))
	}
	for _, t := range box.tools {
		found = append(found, fmt.Sprintf("tool: %s at %s", t.shortName, t.position))
	}
	for _, err := range all.sources.unread {
		found = append(found, fmt.Sprintf("a file that will fail the check: %v", err))
	}
	return found
}

// lengthCap leaves the longest prompt room to grow by half, up to the next thousand characters.
func lengthCap(all prompts) int {
	const step = 1000
	const least = 4000
	longest := all.main.length()
	for _, p := range all.others {
		longest = max(longest, p.length())
	}
	grown := longest * 3 / 2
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
	c := Changes{Profile: w.Profile, Found: d.found}
	steps := []func() error{
		func() error { return w.stageStarters(&c, d) },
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
