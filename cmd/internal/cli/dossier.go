package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/discovery/dossier"
)

func dossierCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dossier",
		Short: "Verify the instruction files (*.ds.md) that agents run",
		Long: `A dossier is a Markdown file of instructions for an agent, with a checksum and
perhaps a signature. These commands check both, offline, and give a verdict:

  ALLOW  signed with a key that you trust, and declared low in risk
  WARN   intact, but unsigned, signed by a stranger, or declared riskier
  BLOCK  unreadable, altered, or falsely signed

List the keys that you trust in ~/.dossier/trusted-keys.txt, one a line,
each followed by a label.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(dossierVerifyCommand(a), dossierReadCommand(a), dossierListCommand(a))
	return cmd
}

// withKeys gives a command --trusted-keys, and runs it with the keys that the user trusts.
func withKeys(a *app, cmd *cobra.Command, run func(args []string, keys dossier.Keys) error) *cobra.Command {
	file := cmd.Flags().String("trusted-keys", "", "trust the keys in `FILE` instead of ~/.dossier/trusted-keys.txt")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		keys, err := a.dossierKeys(*file)
		if err != nil {
			return err
		}
		for _, line := range keys.Ignored {
			a.note("%s", line)
		}
		return run(args, keys)
	}
	return cmd
}

func (a *app) dossierKeys(file string) (dossier.Keys, error) {
	if file == "" {
		return dossier.UserKeys(a.machine)
	}
	return dossier.ReadKeys(a.machine.Abs(file))
}

func dossierVerifyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify FILE",
		Short: "Check a dossier's checksum and signature",
		Long: `Checks the body of a dossier against its checksum and signature, and prints
ALLOW, WARN or BLOCK. BLOCK exits 1.

The header is not signed, so the risk level in it is only declared.`,
		Example: "  doorman dossier verify deploy.ds.md\n  doorman dossier verify deploy.ds.md --format json",
		Args:    cobra.ExactArgs(1),
	}
	format := formatFlag(cmd)
	return withKeys(a, cmd, func(args []string, keys dossier.Keys) error {
		report := dossier.VerifyFile(args[0], keys)
		if err := a.sayDossierReport(report, *format); err != nil {
			return err
		}
		return dossierExit(report.Recommendation)
	})
}

func dossierExit(verdict dossier.Verdict) error {
	if verdict == dossier.Block {
		return exitWith(exitFailed)
	}
	return nil
}

func dossierReadCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "read FILE",
		Short: "Print a dossier's body, unless it is blocked",
		Long: `Reads a dossier once, verifies those bytes, and prints the body. The verdict
goes to standard error. A blocked body is withheld, and the exit code is 1.

Text output shows control and invisible characters as escapes; JSON is exact.`,
		Example: "  doorman dossier read deploy.ds.md | less",
		Args:    cobra.ExactArgs(1),
	}
	format := formatFlag(cmd)
	return withKeys(a, cmd, func(args []string, keys dossier.Keys) error {
		doc := dossier.ReadFile(args[0], keys)
		if err := a.sayDossierBody(args[0], doc, *format); err != nil {
			return err
		}
		return dossierExit(doc.Recommendation)
	})
}

func dossierListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list [DIR]",
		Short: "List the dossiers in a folder, with their verdicts",
		Long: `Verifies every *.ds.md file in DIR, or in the current folder. Hidden folders,
node_modules and dist are not entered. Verdicts do not change the exit code.`,
		Example: "  doorman dossier list\n  doorman dossier list runbooks --recursive=false --format json",
		Args:    cobra.MaximumNArgs(1),
	}
	format := formatFlag(cmd)
	recursive := cmd.Flags().Bool("recursive", true, "look in sub-folders too")
	return withKeys(a, cmd, func(args []string, keys dossier.Keys) error {
		dir := a.machine.Abs(".")
		if len(args) > 0 {
			dir = a.machine.Abs(args[0])
		}
		listing, err := dossier.List(os.DirFS(dir), dir, *recursive, keys)
		if err != nil {
			return fmt.Errorf("cannot list the folder %s: %w", dir, err)
		}
		return a.sayDossierList(dir, listing, *format)
	})
}
