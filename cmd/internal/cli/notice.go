package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/doorman/doorman/cmd/internal/enforce/notice"
	"github.com/doorman/doorman/diffs/team"
)

func noticeCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "notice",
		Short: "Show once what polls changed for your servers, as a start-up hook",
		Long: `Notice is the plugin's SessionStart hook; you do not normally run it yourself.

It reads the ledgers of the registries in force and the local doorman/revoke
branch, and prints each change to a server that you use once, as a message for
you and not for the model. While the team's registry is stuck, it says so every
time. Otherwise it prints nothing. It always exits 0.`,
		Example: "  doorman notice",
		Run: func(cmd *cobra.Command, _ []string) {
			session := a.session().In(a.machine.Abs(a.machine.Getenv("CLAUDE_PROJECT_DIR")))
			// No fault here is worth disturbing the start of a session.
			text, _ := notice.Take(cmd.Context(), session)
			if stuck := team.Warning(a.machine); stuck != "" {
				text = strings.TrimSpace("doorman: " + stuck + ".\n" + text)
			}
			if text != "" {
				_ = writeJSON(a.stdout, struct {
					Message string `json:"systemMessage"`
				}{text})
			}
		},
	}
}
