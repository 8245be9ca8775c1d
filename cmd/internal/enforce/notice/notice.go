// Package notice tells a person, once, what polls have changed for the servers that they use.
// It reads only the disk, and on most runs only the sizes of the ledgers.
package notice

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/doorman/doorman/cmd/internal/inuse"
	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/text/wording"
	"github.com/doorman/doorman/registry"
)

// maxNames and maxName keep a notice to a glance.
const maxNames, maxName = 8, 40

// Take returns the news, or "", and records that it was shown. The text holds
// no word from a server or a grade source: only plain names from the user's configs.
func Take(ctx context.Context, m host.Machine, now time.Time) (string, error) {
	var marks []mark
	changes := map[string][]registry.Event{}
	for _, at := range locations(m) {
		// A registry that cannot be read is for the gate and doctor to report.
		if next, fresh, err := catchUp(m, at); err == nil && next != nil {
			marks = append(marks, *next)
			for _, e := range fresh {
				slot := slotOf(e.Key, e.Identity.Family())
				changes[slot] = append(changes[slot], e)
			}
		}
	}
	var text string
	if len(changes) > 0 {
		inv, err := inuse.Inventory(ctx, m)
		if err != nil {
			return "", err
		}
		text = describe(m, inv.Servers, changes, now)
	}
	for _, next := range marks {
		if err := next.save(); err != nil {
			return text, err
		}
	}
	return text, nil
}

func locations(m host.Machine) []registry.Location {
	var all []registry.Location
	for _, at := range []registry.Location{registry.Locate(m, ""), registry.User(m), registry.Team(m), registry.OfProject(m, m.Project())} {
		if at.Exists() && !slices.Contains(all, at) {
			all = append(all, at)
		}
	}
	return all
}

// slotOf files a change under its identity's family, or under its key if it has none.
func slotOf(key, family string) string {
	if family == "" {
		return " " + key
	}
	return family
}

// The headings of a notice, most urgent first.
const (
	nowDenied = iota
	proposed
	nowUnknown
	nowAllowed
	noNews
)

func describe(m host.Machine, servers []discovery.Server, changes map[string][]registry.Event, now time.Time) string {
	force, _ := registry.InForce(m, m.Project(), config.Trusted(m, m.Project()))
	names := map[int]map[string]bool{nowDenied: {}, proposed: {}, nowUnknown: {}, nowAllowed: {}, noNews: {}}
	for _, s := range servers {
		events := changes[slotOf(s.Name, "")]
		for _, use := range append(s.Subject().Also, s.Subject().Use) {
			events = slices.Concat(events, changes[use.Identity.Family()])
		}
		for _, e := range events {
			names[heading(e, s, force.Judge(s.Subject(), now).Status)][plainName(s.Name)] = true
		}
	}
	var lines []string
	for i, title := range []string{
		nowDenied:  "Now denied",
		proposed:   "Failed a grade, but not blocked until you merge the branch " + git.RevokeBranch,
		nowUnknown: "No longer allowed",
		nowAllowed: "Allowed or graded anew",
	} {
		if list := slices.Sorted(maps.Keys(names[i])); len(list) > 0 {
			lines = append(lines, title+": "+wording.Few(list, maxNames)+".")
		}
	}
	if lines == nil {
		return ""
	}
	return "doorman: a poll has news of your MCP servers.\n" + strings.Join(lines, "\n") + "\n`doorman scan` has the details."
}

// heading says what an event means for a server. One that has since been undone, or that does not count here, is no news.
func heading(e registry.Event, s discovery.Server, status registry.Status) int {
	subject := s.Subject()
	isIt := e.Identity.IsZero() || e.Identity.Matches(s.Identity)
	blocks := isIt && (len(e.Versions) == 0 || s.Version == "") || slices.ContainsFunc(append(subject.Also, subject.Use), e.Entry().Blocks)
	switch {
	case e.Action == registry.Denylisted && blocks && status == registry.Denied:
		return nowDenied
	case e.Action == pendingDenial && blocks && status.Allowed():
		return proposed
	case e.Action == registry.Removed && isIt && !status.Allowed() && status != registry.Denied:
		return nowUnknown
	case e.Action == registry.Allowlisted && isIt && status.Allowed():
		return nowAllowed
	}
	return noNews
}

// plainName withholds a name that could carry a sentence, since a cloned repository chooses its own.
func plainName(name string) string {
	if len(name) > maxName || registry.ValidKey(name) != nil {
		return "a server with an unusual name"
	}
	return name
}
