package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/doorman/doorman/discovery/dossier"
	"github.com/doorman/doorman/internal/text/escape"
)

func (a *app) sayDossierReport(r dossier.Report, format string) error {
	if format == "json" {
		return writeJSON(a.stdout, r)
	}
	row := func(label, value string) {
		if value != "" {
			a.say("  %-11s %s", label, value)
		}
	}
	a.say("%s %s: %s", r.Recommendation, r.File, r.Message)
	if r.FileSHA256 == "" {
		// The file could not be read or parsed, so nothing else is known.
		return nil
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
	return nil
}

func (a *app) sayDossierBody(file string, doc dossier.Document, format string) error {
	a.note("%s %s: %s", doc.Recommendation, file, doc.Verification.Message)
	for _, notice := range doc.Verification.Notices {
		a.note("%s", notice)
	}
	if format == "json" {
		return writeJSON(a.stdout, doc)
	}
	_, err := io.WriteString(a.stdout, dossier.Visible(doc.Body))
	return unfinished(err)
}

func (a *app) sayDossierList(dir string, listing dossier.Listing, format string) error {
	if format == "json" {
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
		level := escape.Line(escape.Clip(d.RiskLevel, len("DECLARED RISK")))
		title := escape.Line(escape.Clip(d.Title, 60))
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", d.Recommendation, level, escape.Line(d.Path), title)
	}
	return unfinished(table.Flush())
}
