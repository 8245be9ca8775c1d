package registry

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/internal/identity"
)

// The words in an entry's decision field.
const (
	decisionAllow = "allow"
	decisionDeny  = "deny"
)

// stored is an entry as a list holds it. decision comes first because
// clembot-doorman's gate stops reading an entry at its first }.
type stored struct {
	Decision      string          `json:"decision"`
	URL           string          `json:"url,omitempty"`
	Package       string          `json:"package,omitempty"`
	Command       string          `json:"command,omitempty"`
	Versions      []string        `json:"versions,omitempty"`
	Unpinned      *bool           `json:"unpinned,omitzero"`
	GradedVersion string          `json:"graded_version,omitempty"`
	Strict        bool            `json:"strict,omitzero"`
	Basis         Basis           `json:"basis,omitempty"`
	Why           string          `json:"why,omitempty"`
	Evidence      Evidence        `json:",embed"`
	Layers        flatLayers      `json:",embed"`
	AddedAt       string          `json:"added_at,omitempty"`
	ExpiresAt     string          `json:"expires_at,omitempty"`
	ToolsSHA256   string          `json:"tools_sha256,omitempty"`
	Trial         Trial           `json:",embed"`
	Approvals     storedApprovals `json:",embed"`
	URLs          []string        `json:"urls,omitempty"`
	CommandLines  [][]string      `json:"command_lines,omitempty"`
	Releases      []storedRelease `json:"releases,omitempty"`

	Unknown jsontext.Value `json:",embed"`
}

// storedRelease is a release as an entry holds it.
type storedRelease struct {
	Version     string     `json:"version"`
	Evidence    Evidence   `json:",embed"`
	Layers      flatLayers `json:",embed"`
	ToolsSHA256 string     `json:"tools_sha256,omitempty"`
	Trial       Trial      `json:",embed"`

	Unknown jsontext.Value `json:",embed"`
}

func (s storedRelease) release() Release {
	s.Evidence.Layers = Layers(s.Layers)
	return Release{Version: s.Version, Evidence: s.Evidence, ToolsSHA256: s.ToolsSHA256, Trial: s.Trial, unknown: s.Unknown}
}

func (r Release) stored() storedRelease {
	return storedRelease{
		Version: r.Version, Evidence: r.Evidence, Layers: flatLayers(r.Layers),
		ToolsSHA256: r.ToolsSHA256, Trial: r.Trial, Unknown: r.unknown,
	}
}

// flatLayers is Layers as an entry holds them: only those that were measured.
type flatLayers struct {
	Static     *float64 `json:"static_pct,omitzero"`
	Behavioral *float64 `json:"behavioral_pct,omitzero"`
	Guidance   *float64 `json:"guidance_pct,omitzero"`
}

// entry converts s. An error is a defect of this one entry, which is returned as far as it was read.
func (s *stored) entry(key string, at Location) (Entry, error) {
	e := Entry{
		Key: key, URLs: urlsWithoutTokens(s.URLs), CommandLines: linesWithoutTokens(s.CommandLines), Versions: s.Versions,
		Strict: s.Strict, Basis: s.Basis, Why: s.Why, Evidence: s.Evidence, AddedAt: s.AddedAt,
		Approvals: s.Approvals.approvals(), ToolsSHA256: s.ToolsSHA256, Trial: s.Trial, GradedVersion: s.GradedVersion, unknown: s.Unknown,
	}
	e.Layers = Layers(s.Layers)
	for _, each := range s.Releases {
		e.Releases = append(e.Releases, each.release())
		// An allow that records a failure denies, wherever it records it.
		if each.Evidence.Failed() {
			e.Evidence = each.Evidence
		}
	}
	if e.Basis == "" {
		e.Basis = BasisOperator
		if e.Grade != "" || e.HardFail != "" {
			e.Basis = BasisGraded
		}
	}
	var err error
	switch {
	case s.URL != "":
		e.Identity, err = identity.FromURL(s.URL)
		if spelling, ok := identity.Spelling(s.URL); ok && len(e.URLs) == 0 {
			e.URLs = []string{spelling}
		}
	case s.Package != "":
		var version string
		e.Identity, version, err = identity.ParsePurl(s.Package)
		if version != "" {
			e.Versions = Union(e.Versions, version)
		}
	case s.Command != "":
		e.Identity, err = identity.ParseCommand(s.Command)
	}
	e.Identity = at.Resolve(e.Identity).WithoutTokens()
	// Offline, nobody knows which version would run, so a denial that does not say blocks unpinned use.
	e.Unpinned = len(e.Versions) > 0 && (s.Unpinned == nil || *s.Unpinned)
	if s.ExpiresAt != "" && err == nil {
		e.ExpiresAt, err = ParseExpiry(s.ExpiresAt)
	}
	return e, err
}

// writtenSlug is the slug of the identity as s spells it, with any token that entry makes a digest of.
func (s *stored) writtenSlug() string {
	if s.URL != "" {
		return identity.SlugAsWritten(s.URL)
	}
	if s.Package != "" {
		id, _, _ := identity.ParsePurl(s.Package)
		return id.Slug()
	}
	id, _ := identity.ParseCommand(s.Command)
	return id.Slug()
}

func (e Entry) stored(decision, project string) stored {
	s := stored{
		Decision: decision, Versions: e.Versions, Strict: e.Strict, Basis: e.Basis, Why: e.Why, Evidence: e.Evidence,
		AddedAt: e.AddedAt, ToolsSHA256: e.ToolsSHA256, Trial: e.Trial, GradedVersion: e.GradedVersion, Approvals: e.Approvals.stored(),
		URLs: e.URLs, CommandLines: e.CommandLines, Layers: flatLayers(e.Layers), Unknown: e.unknown,
	}
	for _, r := range e.Releases {
		s.Releases = append(s.Releases, r.stored())
	}
	switch e.Identity.Kind() {
	case identity.Remote:
		s.URL = e.Identity.String()
		if slices.Equal(e.URLs, []string{s.URL}) {
			s.URLs = nil
		}
	case identity.Package:
		s.Package = e.Identity.RelativeTo(project).String()
	case identity.Command:
		s.Command = e.Identity.RelativeTo(project).CommandLine()
	}
	if decision == decisionDeny && len(e.Versions) > 0 {
		s.Unpinned = &e.Unpinned
	}
	if !e.ExpiresAt.IsZero() {
		s.ExpiresAt = e.ExpiresAt.UTC().Format(time.RFC3339)
	}
	return s
}
