package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/discovery/dossier"
	"github.com/doorman/doorman/internal/text/escape"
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

// withKeys gives a command --trusted-keys, and runs it with the keys in force.
func withKeys(a *app, cmd *cobra.Command, run func(args []string, keys dossier.Keys) error) *cobra.Command {
	file := cmd.Flags().String("trusted-keys", "", "trust the keys in `FILE` instead of ~/.dossier/trusted-keys.txt")
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		var keys dossier.Keys
		if *file == "" {
			keys, err = dossier.UserKeys(a.machine)
		} else {
			keys, err = dossier.ReadKeys(a.machine.Abs(*file))
		}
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
		if *format == "text" {
			a.sayDossier(report)
		} else if err := writeJSON(a.stdout, report); err != nil {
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

func (a *app) sayDossier(r dossier.Report) {
	row := func(label, value string) {
		if value != "" {
			a.say("  %-11s %s", label, value)
		}
	}
	a.say("%s %s: %s", r.Recommendation, r.File, r.Message)
	if r.FileSHA256 == "" {
		return
	}
	row("checksum", string(r.Integrity.Status))
	if r.Integrity.Status == dossier.ChecksumInvalid {
		row("expected", r.Integrity.Expected)
		row("actual", r.Integrity.Actual)
	}
	if r.Authenticity.Status != dossier.NotChecked {
		row("signature", string(r.Authenticity.Status))
	}
	row("signer", r.Authenticity.Signer)
	if r.Authenticity.Status == dossier.SignedUnknown {
		row("key", r.Authenticity.KeyLine)
		row("to trust it", "confirm the key with its owner, then add it and a label to ~/.dossier/trusted-keys.txt")
	}
	if r.Recommendation != dossier.Block {
		row("risk", r.Risk.Level+" ("+r.Risk.Note+")")
	}
	row("factors", strings.Join(r.Risk.Factors, ", "))
	for _, operation := range r.Risk.DestructiveOperations {
		row("destructive", operation)
	}
	for _, notice := range r.Notices {
		row("notice", notice)
	}
	row("file sha256", r.FileSHA256)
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
		a.note("%s %s: %s", doc.Recommendation, args[0], doc.Verification.Message)
		for _, notice := range doc.Verification.Notices {
			a.note("%s", notice)
		}
		var err error
		if *format == "json" {
			err = writeJSON(a.stdout, doc)
		} else {
			_, err = io.WriteString(a.stdout, dossier.Visible(doc.Body))
		}
		if err != nil {
			return unfinished(err)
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
		dir := a.machine.Abs(append(args, ".")[0])
		listing, err := dossier.List(os.DirFS(dir), dir, *recursive, keys)
		if err != nil {
			return fmt.Errorf("cannot list the folder %s: %w", dir, err)
		}
		if *format == "json" {
			return writeJSON(a.stdout, listing)
		}
		for _, skipped := range listing.Unreadable {
			a.note("not listed: %s", skipped.Error)
		}
		if listing.Count == 0 {
			a.say("No dossiers in %s.", a.machine.Tilde(dir))
			return nil
		}
		table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "VERDICT\tDECLARED RISK\tPATH\tTITLE")
		for _, d := range listing.Dossiers {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", d.Recommendation, escape.Line(escape.Clip(d.RiskLevel, 13)), escape.Line(d.Path), escape.Line(escape.Clip(d.Title, 60)))
		}
		return unfinished(table.Flush())
	})
}
