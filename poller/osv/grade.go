package osv

import (
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/registry"
)

func notSent(id identity.Identity, why string) poller.Grade {
	return poller.Grade{Identity: id, Ungraded: why + ", so it is not sent to OSV"}
}

// malicious returns the reports of malware for each version that has any.
func (q *inquiry) malicious(records map[string]*record) map[string][]*record {
	reports := map[string][]*record{}
	for version, a := range q.answers {
		for _, id := range a.ids {
			if records[id].malicious() {
				reports[version] = append(reports[version], records[id])
			}
		}
	}
	return reports
}

// grades answers for each identity that runs the package. A hard fail is also
// given for the plain package, since qualifiers do not make malware harmless.
func (q *inquiry) grades(records map[string]*record) []poller.Grade {
	var grades []poller.Grade
	for _, g := range q.gradesByVersion(records) {
		ids := q.uses
		if g.Failed() && !slices.Contains(ids, q.id) {
			ids = append([]identity.Identity{q.id}, ids...)
		}
		for _, id := range ids {
			g.Identity = id
			grades = append(grades, g)
		}
	}
	return grades
}

// gradesByVersion returns one grade for all the malicious versions, and one for each other.
// Only a version that OSV has answered for in full is named in Version.
func (q *inquiry) gradesByVersion(records map[string]*record) []poller.Grade {
	if q.private != "" && len(q.answers) == 0 {
		return []poller.Grade{notSent(q.id, q.private)}
	}
	var grades []poller.Grade
	if q.unresolved != "" {
		grades = append(grades, poller.Grade{Ungraded: q.unresolved})
	}
	reports := q.malicious(records)
	if len(reports) > 0 {
		grades = append(grades, q.hardFail(reports, records))
	}
	for _, version := range q.versions() {
		a := q.answers[version]
		if a == nil || reports[version] != nil {
			continue
		}
		switch {
		case a.rejected:
			grades = append(grades, poller.Grade{Ungraded: "OSV refuses to be asked about version " + version})
		case !a.complete:
			grades = append(grades, poller.Grade{Ungraded: "OSV did not answer"})
		default:
			grades = append(grades, poller.Grade{
				Version: version, Findings: q.findings(version, records),
				// npm puts a -security release in the place of malware, while a cached copy may still run.
				Unpinned: slices.Contains(q.current, version) && !strings.HasSuffix(version, "-security"),
				Ungraded: "OSV has no report of malware in " + version + ", which is not a grade",
			})
		}
	}
	return grades
}

func (q *inquiry) hardFail(reports map[string][]*record, records map[string]*record) poller.Grade {
	// With no version to go by, as when a registry has taken the package down, unpinned use is not known to be clean.
	// An outage is different: it says nothing about the package.
	noVersion := q.unresolved != "" || q.private != ""
	g := poller.Grade{Unpinned: noVersion && q.unresolved != registryDown}
	var ids []string
	whole := false
	for _, version := range q.versions() {
		if reports[version] == nil {
			continue
		}
		g.Versions = append(g.Versions, version)
		g.Findings = append(g.Findings, q.findings(version, records)...)
		g.Unpinned = g.Unpinned || slices.Contains(q.current, version)
		for _, r := range reports[version] {
			ids = registry.Union(ids, r.id)
			whole = whole || r.coversAll(q.id)
		}
	}
	g.HardFail = registry.Reason("malicious package (" + strings.Join(ids, ", ") + ")")
	g.AuditID = ids[0]
	g.EvidenceURL = records[ids[0]].url()
	if whole {
		g.Versions = nil
		g.Unpinned = true
	}
	return g
}

// findings lists a version's advisories, worst first, and each once though several databases have it.
func (q *inquiry) findings(version string, records map[string]*record) []poller.Finding {
	var findings []poller.Finding
	listed := map[string]bool{}
	for _, id := range q.answers[version].ids {
		r := records[id]
		names := append([]string{id}, r.Aliases...)
		repeated := slices.ContainsFunc(names, func(name string) bool { return listed[name] })
		if r.Withdrawn != "" || repeated && !r.malicious() {
			continue
		}
		for _, name := range names {
			listed[name] = true
		}
		findings = append(findings, r.finding(q.id, version))
	}
	slices.SortStableFunc(findings, poller.WorstFirst)
	return findings
}
