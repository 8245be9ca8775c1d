package cli

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/discovery/riskmap/report"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   *string
	allowed []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return "WORD" }

func (c choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	*c.value = value
	return nil
}

// choiceFlag adds a flag that takes one of the allowed words.
func choiceFlag(cmd *cobra.Command, name, initial, usage string, allowed ...string) *string {
	cmd.Flags().Var(choice{value: &initial, allowed: allowed}, name, usage+": "+strings.Join(allowed, ", "))
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
	return &initial
}

// formatFlag adds --format with text, json and any further formats.
func formatFlag(cmd *cobra.Command, more ...string) *string {
	return choiceFlag(cmd, "format", "text", "output format", append([]string{"text", "json"}, more...)...)
}

// shifted moves now by a span such as 30d or 12h: forward if sign is 1, and back if it is -1.
func shifted(now time.Time, span string, sign int) (time.Time, bool) {
	if count, inDays := strings.CutSuffix(span, "d"); inDays {
		days, err := strconv.Atoi(count)
		return now.AddDate(0, 0, sign*days), err == nil
	}
	length, err := time.ParseDuration(span)
	return now.Add(time.Duration(sign) * length), err == nil
}

// writeJSON prints a result for --format json.
func writeJSON(w io.Writer, result any) error { return unfinished(report.WriteJSON(w, result)) }
