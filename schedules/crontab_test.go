package schedules

import (
	"strings"
	"testing"
)

// FuzzCrontab demands that a job has one line, and that it comes and goes without a change to anybody else's.
func FuzzCrontab(f *testing.F) {
	const name = Name("user")
	line := "17 3 * * * doorman poll" + cronTag(name) + "\n"
	f.Add("MAILTO=me\r\n# " + line + "0 * * * * backup # doorman-other\n" + line + "  " + line + "@reboot sync")
	f.Fuzz(func(t *testing.T, table string) {
		others := replaceCronLine(table, name, "")
		installed := replaceCronLine(table, name, line)
		if replaceCronLine(installed, name, line) != installed || !strings.Contains("\n"+installed, "\n"+line) {
			t.Errorf("the job does not settle in %q", installed)
		}
		if removed := replaceCronLine(installed, name, ""); removed != others && removed != others+"\n" {
			t.Errorf("removing the job leaves %q of %q", removed, table)
		}
		for old := range strings.Lines(table) {
			if !strings.Contains(old, cronTag(name)) && !strings.Contains(installed, old) {
				t.Errorf("the line %q is lost", old)
			}
		}
	})
}
