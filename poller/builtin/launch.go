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
	r.Name, r.Version = server.Name, server.Version
	return r
}

func (g Grader) launch(ctx context.Context, s *subject, server discovery.Server) (probe.Listing, error) {
	argv := server.Definition.Argv()
	switch {
	case len(argv) == 0:
		return probe.Listing{}, errors.New("its config gives no command")
	case server.Identity.Qualifier(identity.QualifierLoader) != "":
		return probe.Listing{}, errors.New("its config sets a variable that loads other code, such as NODE_OPTIONS; a launch passes none on, so it would grade a different program")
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
	known := map[string]string{
		"HOME": g.Machine.Home, "USERPROFILE": g.Machine.Home, "userHome": g.Machine.Home, "pathSeparator": string(filepath.Separator),
		"workspaceFolder": folder, "workspaceRoot": folder, "CLAUDE_PROJECT_DIR": folder, "PWD": folder,
		"CLAUDE_PLUGIN_ROOT": strings.TrimSuffix(filepath.Dir(server.Config), ".claude-plugin"), "extensionPath": filepath.Dir(server.Config),
	}
	var withheld, private []string
	for _, c := range credentials {
		known[c.Env] = g.secret(c)
	}
	for _, pair := range server.Definition.Env {
		if scratch.RegistryVariable(pair.Name) {
			home.SetRegistry(pair.Name, expand(pair.Value.Reveal(), known))
		} else if known[pair.Name] == "" {
			withheld = append(withheld, pair.Name)
		}
	}
	for _, c := range credentials {
		home.Set(c.Env, g.secret(c))
		private = append(private, g.secret(c))
	}
	for i := range secrets.InArguments(argv) {
		s.conceal(argv[i], argv[i][strings.IndexByte(argv[i], '=')+1:])
	}
	for i, arg := range argv {
		if !slices.Contains(server.CommandLine, arg) {
			private = append(private, arg, arg[strings.IndexByte(arg, '=')+1:])
		}
		argv[i] = expand(arg, known)
	}
	if dir := expand(server.Definition.Cwd.Reveal(), known); filepath.IsAbs(dir) {
		folder = dir
	} else {
		folder = filepath.Join(folder, dir)
	}
	if _, err := os.Stat(folder); err != nil {
		return probe.Listing{}, errors.New("the folder that it starts in does not exist")
	}

	command := probe.Command{Argv: argv, Dir: folder, Home: home.Dir, Env: home.Environ()}
	l, err := probe.Local(ctx, command, probe.Options{Timeout: g.Timeout, Secrets: s.secrets, Private: private})
	if err != nil && l.Protocol == "" && len(withheld) > 0 {
		s.advice = fmt.Sprintf("it was not given its config's %s; name what it needs with --credential", strings.Join(withheld, ", "))
	}
	return l, err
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
		if parts[2] != "" {
			return parts[2][len(":-"):]
		}
		return reference
	})
}
