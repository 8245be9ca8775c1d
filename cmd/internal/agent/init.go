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
	first, err := w.draft(hints)
	if err != nil {
		return Changes{}, err
	}
	if err = os.MkdirAll(at.policyRoot(), 0o755); err == nil {
		w.root.Root, err = openRoot(repo, at)
	}
	if err != nil {
		return Changes{}, &textfile.WriteError{Path: at.policyRoot(), Err: errors.Unwrap(err)}
	}
	defer w.root.Close()
	return w.adopt(first, review)
}

// draft is what Init learnt about a repository.
type draft struct {
	profile           edit
	tools             []tool
	commands, domains []string
}

func (w *Workspace) draft(hints Hints) (d draft, err error) {
	if d.profile.name, err = profileFile(w.Profile); err != nil || path.Dir(d.profile.name) != "profiles" {
		return d, fmt.Errorf("%q cannot name a profile; choose a plain name with --profile", w.Profile)
	}
	p := &w.profile
	if p.Prompt, p.Tools, err = w.detect(hints); err != nil {
		return d, err
	}
	p.Name, p.Prompt.BaselineFile, p.Tools.BaselineFile = w.Profile, w.Profile+"/prompt.txt", w.Profile+"/tools.json"
	p.Tools.RequireDigests, p.Servers.RepoConfigs = true, true
	p.Evals = evalsProfile{SuiteFile: w.Profile + "_suite.yaml", FixturesDir: defaultFixtures}
	found, err := w.readPrompt()
	if err != nil {
		return d, err
	}
	// The cap leaves the prompt room to grow by half.
	const step, least = 1000, 4000
	p.Prompt.MaxLength = new(max(least, (utf8.RuneCountInString(found.literal)*3/2/step+1)*step))
	if d.tools, err = w.readTools(); err != nil {
		return d, err
	}
	inv, err := w.repoConfigs()
	if err != nil {
		return d, err
	}
	d.commands, d.domains = []string{"docker", "npx", "python", "python3", "uvx"}, []string{"127.0.0.1", "localhost"}
	for _, s := range inv.Servers {
		if len(s.CommandLine) > 0 {
			d.commands = append(d.commands, s.CommandLine[0])
		}
		d.domains = append(d.domains, slices.DeleteFunc(policy.Hosts(s), func(host string) bool { return host == "" })...)
	}
	d.profile.data, err = yaml.Marshal(p)
	return d, err
}

// adopt writes the profile last, so that a run that fails can be repeated.
func (w *Workspace) adopt(d draft, review Review) (Changes, error) {
	unlock, err := w.lock()
	if err != nil {
		return Changes{}, err
	}
	defer unlock()
	if w.root.has(d.profile.name) {
		return Changes{}, fmt.Errorf("%s exists already; `doorman agent approve` updates its baselines, and --profile names another", w.root.path(d.profile.name))
	}
	p := w.profile
	c := Changes{Profile: w.Profile, Found: []string{
		fmt.Sprintf("prompt: %s in %s", p.Prompt.VariableName, p.Prompt.TargetFile),
		fmt.Sprintf("tools: %d with @%s in %s", len(d.tools), p.Tools.DecoratorName, strings.Join(append([]string{p.Tools.TargetFile}, p.Tools.ExtraFiles...), ", ")),
	}}
	for _, step := range []func() error{
		func() error { return w.startPolicies(&c, d) },
		func() error { return w.classify(&c, d.tools) },
		func() error { return w.approve(&c, []Gate{PromptGate, ToolsGate, ServersGate}, nil, review) },
		func() error { c.edits = append(c.edits, d.profile); return nil },
	} {
		if err := step(); err != nil {
			return Changes{}, err
		}
		if err := w.commit(&c); err != nil {
			return Changes{}, err
		}
	}
	return c, nil
}

func (w *Workspace) startPolicies(c *Changes, d draft) error {
	list := func(words []string) string {
		var b strings.Builder
		for _, word := range slices.Compact(slices.Sorted(slices.Values(words))) {
			b.WriteString("\n  - " + scalar(word))
		}
		return b.String()
	}
	fill := strings.NewReplacer(" COMMANDS", list(d.commands), " DOMAINS", list(d.domains), "PROFILE", scalar(w.Profile))
	for _, file := range []struct{ name, from string }{
		{promptPolicyFile, "prompt.yaml"}, {toolsPolicyFile, "tools.yaml"}, {serversPolicyFile, "servers.yaml"}, {evalsPolicyFile, "thresholds.yaml"},
		{promptLog, "log.yaml"}, {toolsLog, "log.yaml"}, {serversLog, "log.yaml"}, {"evals/" + w.profile.Evals.SuiteFile, "suite.yaml"},
	} {
		text, err := starter.ReadFile("starter/" + file.from)
		if err != nil {
			return err
		}
		if !w.root.has(file.name) {
			c.edits = append(c.edits, edit{file.name, []byte(fill.Replace(string(text)))})
		}
	}
	return nil
}

// classify gives a risk to each tool that the policy does not list.
func (w *Workspace) classify(c *Changes, tools []tool) error {
	var known toolsPolicy
	if err := w.root.policy(toolsPolicyFile, &known); err != nil {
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
	return w.extend(c, toolsPolicyFile, add)
}
