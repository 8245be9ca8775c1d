package github

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/doorman/doorman/diffs"
	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/text/wording"
	"github.com/doorman/doorman/registry"
)

// maxBody is in bytes, and leaves room under GitHub's 65,536 characters for a person's edit, which adds CRs.
const maxBody = 62000

// page is all that a pull request's body is made from.
type page struct {
	*git.Half
	// base is the branch to merge into, and dir the registry's folder there.
	base, dir string
	leftOut   []LeftOut
	// dropped are the IDs that were unticked in this pull request.
	dropped []string
	// unpushed is set when the branch could not take the changes.
	unpushed bool
	failures failures
}

func (p page) memo() memo {
	var context strings.Builder
	fmt.Fprintln(&context, p.Theirs(), p.unpushed)
	for _, c := range p.Changes {
		fmt.Fprintln(&context, c.Users)
		for _, f := range c.Grade.Findings {
			context.WriteString(f.URL)
		}
	}
	for _, l := range p.leftOut {
		fmt.Fprintln(&context, l.ID())
	}
	// Reasons are left out: they quote errors, which differ from night to night.
	for _, notes := range []diffs.Notes{p.Plan.Refused, p.Plan.Conflicts, p.Plan.Advisories, p.Plan.Undecided} {
		for _, n := range notes {
			fmt.Fprintln(&context, n.Identity, n.Name, n.Command, n.Users, len(n.Findings))
		}
		context.WriteString("\n")
	}
	var dropped []string
	seen := map[string]bool{}
	for _, id := range slices.Backward(p.dropped) {
		if !seen[id] && len(dropped) < maxDropped {
			dropped, seen[id] = append(dropped, id), true
		}
	}
	slices.Reverse(dropped)
	return memo{p.dir, p.Changes.Digest(), identity.Digest(context.String()), len(p.Changes), dropped, len(p.Changes) == 0, p.failures}
}

// render writes doorman's part of a body in at most room bytes.
func (p page) render(room int) string {
	head, tail := p.verdict(), "\n"+p.memo().String()
	room -= len(head) + len(tail)
	if len(p.Changes) == 0 {
		return head + p.leftOutList().fit(room) + tail
	}
	lists := []list{
		p.leftOutList(),
		notesList("Refused", "Why", p.Plan.Refused),
		notesList("Sources that contradict themselves", "How", p.Plan.Conflicts),
		notesList("Advisories", "Advisories", p.Plan.Advisories),
		notesList("In use, and waiting for a person's decision", "Why", p.Plan.Undecided),
	}
	// The changes come first, but each list is sure of a share.
	share, reserved := room/16, make([]int, len(lists))
	for i, l := range lists {
		reserved[i] = len(l.fit(share))
		room -= reserved[i]
	}
	body := p.rows(room)
	room -= len(body)
	for i, l := range lists {
		text := l.fit(room + reserved[i])
		body, room = body+text, room+reserved[i]-len(text)
	}
	return head + body + tail
}

func (p page) verdict() string {
	if len(p.Changes) == 0 {
		return "## Nothing left to propose " + startMark + "\n\n" + p.whyClosed() + "\n"
	}
	count := func(what string, is func(diffs.Change) bool) string {
		n := 0
		for _, c := range p.Changes {
			if is(c) {
				n++
			}
		}
		if n == 0 {
			return ""
		}
		return fmt.Sprintf("%d %s", n, what)
	}
	verb, advice := "Approve", "Merging allows what is ticked. To leave a server out, untick it and merge after doorman's next run. To reject them all, close this."
	facts := []string{
		count("new", func(c diffs.Change) bool { return c.Kind == diffs.Allow }),
		count("updated", func(c diffs.Change) bool { return c.Kind == diffs.Update }),
		count("with changed tools", func(c diffs.Change) bool { return c.Kind == diffs.Update && c.Tools != nil }),
		count("with advisories", hasAdvisory),
	}
	if p.Name == git.RevokeBranch {
		verb, advice = "Revoke", "Merging denies each under every name. Closing this does not end it: it comes back at the next run."
		facts = []string{
			count("hard-failed", func(c diffs.Change) bool { return c.Grade.HardFail != "" }),
			count("graded F", func(c diffs.Change) bool { return c.Grade.HardFail == "" && c.Grade.Band == registry.F }),
			count("on a deny list", func(c diffs.Change) bool { return !c.Grade.Failed() }),
			count("allowed until this is merged", func(c diffs.Change) bool { return len(c.Removes) > 0 }),
		}
	}
	facts = append(facts, cmp.Or(count("in use", inUse), "none in use"))
	text := fmt.Sprintf("## %s %s %s\n\n**%s.** %s\n\n", verb, wording.Count(len(p.Changes), "MCP server"), startMark,
		strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), ", "), advice)
	switch {
	case p.unpushed:
		text += "> [!CAUTION]\n> These revocations are **not all on the branch**: a person's commit there left a registry that doorman cannot add to. Mend it, or delete the branch.\n\n"
	case p.Theirs():
		text += "> [!NOTE]\n> A person has committed to this branch, so doorman adds to it and rebuilds nothing. Files changed may hold more than is listed here.\n\n"
	}
	return text
}

func (p page) whyClosed() string {
	var reasons []string
	if len(p.Condemned) > 0 {
		reasons = append(reasons, quoted(strings.Join(p.Condemned, ", "))+" has since failed or been denied")
	}
	if slices.ContainsFunc(p.leftOut, func(l LeftOut) bool { return slices.Contains(p.dropped, l.ID()) }) {
		reasons = append(reasons, "what remained was unticked")
	}
	return "doorman closed this because there is nothing left to propose: " +
		cmp.Or(strings.Join(reasons, ", and "), quoted(p.base)+" already has these changes, or the evidence no longer calls for them") + "."
}

func inUse(c diffs.Change) bool { return len(c.Users.Configs) > 0 || c.Users.Machines > 0 }

func hasAdvisory(c diffs.Change) bool {
	for _, f := range c.Grade.Findings {
		if f.URL != "" {
			return true
		}
	}
	return false
}

// urgency puts first what a reviewer must not miss.
func urgency(c diffs.Change) int {
	n := 0
	for _, weighs := range []bool{len(c.Removes) > 0 || c.Kind == diffs.Update && c.Tools != nil, inUse(c), c.Grade.HardFail != "" || hasAdvisory(c), c.Kind == diffs.Update} {
		if n *= 2; weighs {
			n++
		}
	}
	return n
}

// rows gives as many changes as possible a row, and then, the most urgent first, their details.
func (p page) rows(room int) string {
	changes := slices.SortedStableFunc(slices.Values(p.Changes), func(a, b diffs.Change) int { return urgency(b) - urgency(a) })
	const footnote = 400
	room -= footnote
	var rows []string
	// Details keep a quarter of the room, however many rows there are.
	for forRows := room * 3 / 4; len(rows) < len(changes); {
		short := shortRow(changes[len(rows)]) + "\n"
		if forRows -= len(short); forRows < 0 {
			break
		}
		rows, room = append(rows, short), room-len(short)
	}
	shortened := false
	for i := range rows {
		full := fullRow(changes[i]) + "\n"
		longer := full
		if len(longer)-len(rows[i]) > room {
			longer = row(changes[i]) + "\n"
		}
		if grows := len(longer) - len(rows[i]); grows <= room {
			rows[i], room = longer, room-grows
		}
		shortened = shortened || rows[i] != full
	}
	text := strings.Join(rows, "")
	if more := len(changes) - len(rows); more > 0 {
		text += fmt.Sprintf("\n**%d more** are in this pull request and do not fit here; Files changed has every one.", more)
		if p.Name == git.ApproveBranch {
			text += " To leave one of them out, add a line to this description with an empty checkbox and its key in `allowlist.json`."
		}
		return text + "\n"
	}
	if shortened {
		text += "\nSome rows are shortened to fit; Files changed has the evidence for every one.\n"
	}
	return text
}

// list is a section that can be cut short.
type list struct {
	head string
	n    int
	line func(i int) string
}

// fit writes as many lines as room allows, and says how many it left out.
func (l list) fit(room int) string {
	const more = "\n%d more do not fit here; `doorman poll` lists them.\n"
	if l.n == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString(l.head)
	for i := range l.n {
		line, rest := l.line(i)+"\n", fmt.Sprintf(more, l.n-i-1)
		if i == l.n-1 {
			rest = ""
		}
		if text.Len()+len(line)+len(rest) > room {
			fmt.Fprintf(&text, more, l.n-i)
			break
		}
		text.WriteString(line)
	}
	return text.String()
}

func (p page) leftOutList() list {
	head := fmt.Sprintf("\n### Left out (%d)\n\nEach stays out until its evidence changes. Tick one to get it back at the next run, or run `doorman poll --pr --retry-rejected` for all.\n\n", len(p.leftOut))
	return list{head, len(p.leftOut), func(i int) string {
		l := p.leftOut[i]
		return fmt.Sprintf("- [ ] %s %s · %s <!-- doorman:out %s%s", quoted(l.Name()), transition(l.Change), l.Why(), l.ID(), endMark)
	}}
}

func notesList(title, column string, notes diffs.Notes) list {
	notes = slices.SortedStableFunc(slices.Values(notes), func(a, b diffs.Note) int {
		return cmp.Or(b.Users.Machines-a.Users.Machines, len(b.Users.Configs)-len(a.Users.Configs))
	})
	commands := slices.ContainsFunc(notes, func(n diffs.Note) bool { return n.Command != "" })
	head := fmt.Sprintf("\n### %s (%d)\n\n| Server | %s | Used by |", title, len(notes), column)
	if commands {
		head += " To decide |\n|---|---|---|---|\n"
	} else {
		head += "\n|---|---|---|\n"
	}
	return list{head, len(notes), func(i int) string {
		n := notes[i]
		server, why := cell(n.Identity.String()), []string{cell(n.Reason)}
		if n.Name != "" {
			server = strings.TrimSuffix("**"+cell(n.Name)+"**<br>"+server, "<br>")
		}
		notable := diffs.Notable(n.Findings)
		for _, f := range notable[:min(len(notable), maxFindings)] {
			why = append(why, finding(f, cell))
		}
		if len(notable) > maxFindings {
			why = append(why, fmt.Sprintf("and %d more", len(notable)-maxFindings))
		}
		line := "| " + server + " | " + strings.Join(why, "<br>") + " | " + places(n.Users, cell) + " |"
		if commands {
			line += " " + commandCell(n.Command) + " |"
		}
		return line
	}}
}
