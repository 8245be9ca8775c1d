package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/poller/builtin/probe"
	"github.com/doorman/doorman/poller/builtin/scratch"
)

// Launch starts a configured local server, grades it and ends it. The server runs
// as the user, in a scratch home, with only the variables of its [[credential]]s.
func (g Grader) Launch(ctx context.Context, server discovery.Server) Result {
	s := subject{identity: server.Identity}
	s.listing, s.failure = g.launch(ctx, &s, server)
	r := g.assess(s)
	r.Name = server.Name
	r.Version = server.Version
	return r
}

func (g Grader) launch(ctx context.Context, s *subject, server discovery.Server) (probe.Listing, error) {
	argv := server.Definition.Argv()
	switch {
	case len(argv) == 0:
		return probe.Listing{}, errors.New("its config gives no command")
	case server.Identity.Qualifier(identity.QualifierLoader) != "":
		return probe.Listing{}, errors.New("its config sets a variable that loads other code, such as NODE_OPTIONS; " +
			"a launch passes none on, so it would grade a different program")
	}
	credentials, err := g.credentials(s)
	if err != nil {
		return probe.Listing{}, err
	}
	home, err := scratch.New(g.Machine)
	if err != nil {
		return probe.Listing{}, fmt.Errorf("cannot prepare a scratch home: %w", err)
	}
	defer func() { _ = home.Remove() }()

	folder := cmp.Or(server.Project, home.Dir)
	known := g.variables(server, folder, credentials)
	withheld := setEnvironment(home, server, credentials, known)
	for i := range secrets.InArguments(argv) {
		s.conceal(argv[i], optionValue(argv[i]))
	}
	private := g.privateText(server, credentials)
	for i, arg := range argv {
		argv[i] = expand(arg, known)
	}
	dir := expand(server.Definition.Cwd.Reveal(), known)
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(folder, dir)
	}
	if _, err := os.Stat(dir); err != nil {
		return probe.Listing{}, errors.New("the folder that it starts in does not exist")
	}

	command := probe.Command{Argv: argv, Dir: dir, Home: home.Dir, Env: home.Environ()}
	l, err := probe.Local(ctx, command, probe.Options{Timeout: g.Timeout, Secrets: s.secrets, Private: private})
	failedToStart := err != nil && l.Protocol == ""
	if failedToStart && len(withheld) > 0 {
		s.advice = fmt.Sprintf("it was not given its config's %s; name what it needs with --credential", strings.Join(withheld, ", "))
	}
	return l, err
}

// variables returns the only ones that are expanded in a definition: the folders that clients supply, and its credentials.
func (g Grader) variables(server discovery.Server, workspace string, credentials []config.Credential) map[string]string {
	configDir := filepath.Dir(server.Config)
	known := map[string]string{
		"HOME":               g.Machine.Home,
		"USERPROFILE":        g.Machine.Home,
		"userHome":           g.Machine.Home,
		"workspaceFolder":    workspace,
		"workspaceRoot":      workspace,
		"CLAUDE_PROJECT_DIR": workspace,
		"PWD":                workspace,
		"CLAUDE_PLUGIN_ROOT": strings.TrimSuffix(configDir, ".claude-plugin"),
		"extensionPath":      configDir,
		"pathSeparator":      string(filepath.Separator),
	}
	for _, c := range credentials {
		known[c.Env] = g.secret(c)
	}
	return known
}

// setEnvironment passes on a server's credentials and package registries, and returns the names of its config's other variables.
func setEnvironment(home scratch.Home, server discovery.Server, credentials []config.Credential, known map[string]string) []string {
	var withheld []string
	for _, pair := range server.Definition.Env {
		if scratch.RegistryVariable(pair.Name) {
			home.SetRegistry(pair.Name, expand(pair.Value.Reveal(), known))
		} else if known[pair.Name] == "" {
			withheld = append(withheld, pair.Name)
		}
	}
	for _, c := range credentials {
		home.Set(c.Env, known[c.Env])
	}
	return withheld
}

// privateText returns what must not be quoted from a server's log: its credentials, and the arguments that a scan hides.
func (g Grader) privateText(server discovery.Server, credentials []config.Credential) []string {
	var private []string
	for _, c := range credentials {
		private = append(private, g.secret(c))
	}
	for _, arg := range server.Definition.Argv() {
		if !slices.Contains(server.CommandLine, arg) {
			private = append(private, arg, optionValue(arg))
		}
	}
	return private
}

// optionValue returns the value in --name=value, or else the whole argument.
func optionValue(arg string) string {
	if _, value, found := strings.Cut(arg, "="); found {
		return value
	}
	return arg
}

// expand fills in ~ and the ${variables} that are known, and the defaults of those that are not.
func expand(text string, known map[string]string) string {
	if text == "~" || strings.HasPrefix(text, "~/") {
		text = known["HOME"] + text[1:]
	}
	variable := regexp.MustCompile(`\$\{(?:env:)?(\w+)(:-[^}]*)?\}`)
	return variable.ReplaceAllStringFunc(text, func(reference string) string {
		parts := variable.FindStringSubmatch(reference)
		if value, ok := known[parts[1]]; ok {
			return value
		}
		if fallback, ok := strings.CutPrefix(parts[2], ":-"); ok {
			return fallback
		}
		return reference
	})
}
