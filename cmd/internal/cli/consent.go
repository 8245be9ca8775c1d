package cli

import (
	"bufio"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/cmd/internal/enforce/consent"
	"github.com/doorman/doorman/cmd/internal/enforce/decisionlog"
)

func consentCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "consent ID|last",
		Short: "Let one refused call through, once",
		Long: `Consent is your yes to one call that the gate or the proxy refused because the
client cannot ask. It shows what was refused and why, and asks. The identical call
then passes once, if the agent repeats it within five minutes.

ID is in the refusal and in doorman log; "last" is the latest refusal. The log holds
no arguments, so read those in your client first. A BLOCK takes no consent.
It exits 1 if you say no.`,
		Example: `  doorman consent 5f3a9c1e
  doorman consent last --yes`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New(`name one decision, by the id in its refusal or as "last"`)
			}
			return nil
		},
	}
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	format := formatFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error { return a.consent(args[0], *yes, *format) }
	return cmd
}

func (a *app) consent(id string, yes bool, format string) error {
	refusal, err := a.refusal(id)
	if err != nil {
		return err
	}
	if _, err := consent.To(refusal, a.now()); err != nil {
		return err
	}
	shownOn := a.stdout
	if format == "json" {
		shownOn = a.stderr
	}
	if err := showDecisions(shownOn, []decisionlog.Record{refusal}, true); err != nil {
		return err
	}
	if !yes {
		answer, answered := a.ask(bufio.NewScanner(a.stdin), consent.Question(refusal)+" [y/N]")
		if !answered {
			return errors.New("no answer, so the call stays refused; --yes consents without asking")
		}
		if !isYes(answer) {
			a.note("the call stays refused")
			return exitWith(exitFailed)
		}
	}
	// The time runs from the answer.
	given, _ := consent.To(refusal, a.now())
	if err := consent.Of(a.machine).Give(given); err != nil {
		return err
	}
	if format == "json" {
		return writeJSON(a.stdout, struct {
			Decision decisionlog.Record `json:"decision"`
			Expires  time.Time          `json:"expires_at"`
		}{refusal, given.Expires})
	}
	a.say("Consented. The identical call passes once, until %s; tell the agent to repeat it.", given.Expires.Local().Format(time.TimeOnly))
	return nil
}

func (a *app) refusal(id string) (decisionlog.Record, error) {
	history, err := decisionlog.Of(a.machine).Read()
	if err != nil {
		return decisionlog.Record{}, unfinished(fmt.Errorf("cannot read the log: %w", err))
	}
	if id == "last" {
		return consent.LastRefusal(history.Records)
	}
	return history.Find(id)
}
