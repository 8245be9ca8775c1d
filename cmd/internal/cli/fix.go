package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/cmd/internal/fix"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/internal/text/wording"
)

type fixFlags struct {
	format            *string
	secrets, registry string
	write             bool
}

func fixCommand(a *app) *cobra.Command {
	var flags fixFlags
	cmd := &cobra.Command{
		Use:   "fix [PATH...]",
		Short: "Print the edits that mend a scan's findings, or make them",
		Long: `Fix scans as "doorman scan" does, and prints the edits that would mend what it finds.
With --write it makes them, keeps every other byte, and leaves a private backup of
each file in ~/.doorman/backups. Its output shows no secret.

It pins a package to the version that the registry approves, else to the newest that
is older than min_age, for which it asks the package's registry. It moves a pin to a
later version once that is approved. It keeps other users out of a config that holds
a secret. With --secrets it moves each secret to a private file, where the client can
take it from a variable. Load that file in the shell that starts the client.

It exits 3 if a file could not be read or written, or a look-up failed.`,
		Example: `  doorman fix
  doorman fix ~/code/app --write
  doorman fix --secrets ~/.mcp-secrets --write`,
		RunE: func(cmd *cobra.Command, paths []string) error { return a.fix(cmd.Context(), paths, flags) },
	}
	flags.format = formatFlag(cmd)
	cmd.Flags().BoolVar(&flags.write, "write", false, "make the edits")
	cmd.Flags().StringVar(&flags.secrets, "secrets", "", "move secrets to `FILE`, a private shell script that exports them")
	registryFlag(cmd, &flags.registry)
	return cmd
}

func (a *app) fix(ctx context.Context, paths []string, flags fixFlags) error {
	opts, err := a.mapOptions(paths, flags.registry)
	if err != nil {
		return err
	}
	show, erase := a.scanProgress()
	m, found, err := riskmap.Scan(ctx, riskmap.Request{Options: opts, Paths: paths, Progress: show})
	erase()
	if err != nil {
		return err
	}
	scan := fix.Scan{Machine: a.machine, Map: m, Inventory: found}
	result, err := fix.Run(ctx, fix.Request{Scan: scan, Options: opts, SecretsFile: flags.secrets, Write: flags.write})
	if err != nil {
		return err
	}
	if *flags.format == "json" {
		err = writeJSON(a.stdout, result)
	} else {
		a.sayFixes(result, flags.secrets)
	}
	if err != nil || len(result.Problems) == 0 {
		return err
	}
	for _, problem := range result.Problems {
		a.note("%v", problem)
	}
	return unfinished(fmt.Errorf("%s above may have left something unmended", wording.Count(len(result.Problems), "problem")))
}

func (a *app) sayFixes(result fix.Result, secretsFile string) {
	changes := 0
	for _, file := range result.Files {
		a.sayDiff(file)
		changes += len(file.Changes)
	}
	if len(result.Left) > 0 {
		a.say("Left as it is:")
		for _, left := range result.Left {
			a.say("  %s:%d  %s, %s: %s", a.machine.Tilde(left.Path), left.Line, left.Server, left.What, left.Reason)
		}
		a.say("")
	}
	count := wording.Count(changes, "change") + " in " + wording.Count(len(result.Files), "file")
	switch {
	case changes == 0:
		a.say("Nothing to change.")
	case result.Written:
		a.say("Made %s. A running client goes on as it was until you restart it.", count)
	default:
		a.say("Nothing was written. Add --write to make %s.", count)
	}
	if variables := result.Variables(); len(variables) > 0 {
		a.say("The servers then need %s.", wording.Few(variables, 10))
		a.say("Before you start a client, or in your shell's profile, run: . %s", escape.Shell(a.machine.Abs(secretsFile)))
	}
}

// sayDiff shows only the text that changes, since its neighbours may be secrets.
func (a *app) sayDiff(file fix.File) {
	a.say("--- %s", a.machine.Tilde(file.Path))
	movesSecret := false
	for _, c := range file.Changes {
		place := fmt.Sprintf("line %d, %s", c.Line, c.Server)
		if c.Kind == fix.Mode {
			place = "mode"
		}
		a.say("@@ %s @@ %s", place, c.Note)
		a.say("-%s", c.Was)
		a.say("+%s", c.Is)
		movesSecret = movesSecret || c.Kind == fix.Secret
	}
	if movesSecret && file.Tracked {
		a.say("git tracks this file. Revoke what its history keeps, and tell those who share it which variables to set.")
	}
	if file.Backup != "" {
		a.say("Backup: %s", a.machine.Tilde(file.Backup))
	}
	a.say("")
}

// mendHint ends a scan's report. It is "" if there is nothing to mend.
func mendHint(scan fix.Scan, paths []string) string {
	words := []string{"doorman", "fix"}
	for _, path := range paths {
		words = append(words, escape.Shell(path))
	}
	command := strings.Join(words, " ")
	n := fix.Count(scan)
	switch {
	case n.Secrets == 0 && n.Pins == 0:
		return ""
	case n.Secrets == 0:
		return fmt.Sprintf("`%s` would mend %s.", command, wording.Count(n.Pins, "finding"))
	case n.Pins == 0:
		return fmt.Sprintf("`%s --secrets FILE` would mend %s.", command, wording.Count(n.Secrets, "finding"))
	}
	return fmt.Sprintf("`%s` would mend %s, and %d more with --secrets FILE.", command, wording.Count(n.Pins, "finding"), n.Secrets)
}
