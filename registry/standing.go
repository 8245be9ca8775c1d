package registry

import "github.com/doorman/doorman/registry/manifest"

// Standing is what a set of registries says of one server.
type Standing struct {
	Status Status
	// Entry decided the status, and Layer holds it. Both are zero for Unknown.
	// An allow has the grade and the tool list of the version in use.
	Entry Entry
	Layer Layer
	// Approvals are those of every entry that admits the server.
	Approvals Approvals
	// NearMiss may be set for an Unknown server.
	NearMiss *NearMiss
	// NoRegistry is set when there was none to ask.
	NoRegistry bool
	// TeamOnly is set when only the team can allow a server.
	TeamOnly bool
	// Err is why a registry could not be asked. Status is then what the others say,
	// which a report may show beside the error. The gate blocks.
	Err error

	fit fit
}

// fit is how well what an allow records fits the version in use.
type fit int8

const (
	ofAnotherVersion fit = iota - 1
	ofNoVersion
	ofThisVersion
)

func fitOf(allow Entry, version string) fit {
	switch {
	case version == "":
		return ofNoVersion
	case !allow.Records(version):
		return ofAnotherVersion
	case allow.GradedVersion == version || len(allow.Versions) > 0:
		return ofThisVersion
	}
	return ofNoVersion
}

// NearMiss is an allow of a server that does not count: its Layer is ignored, or else it has a Defect.
type NearMiss struct {
	Layer  Layer
	Defect Defect
}

// NameOnly reports whether the server is allowed by an entry that has no identity.
func (s Standing) NameOnly() bool { return s.Status.Allowed() && s.Entry.Identity.IsZero() }

// HardFailed reports whether a hard fail is why the server is denied.
func (s Standing) HardFailed() bool { return s.Status == Denied && s.Entry.HardFail != "" }

// PinnedTools reads the tool list that an allowed server is held to. It returns nil if there is none.
func (s Standing) PinnedTools() (*manifest.Manifest, error) {
	if !s.pinsTools() {
		return nil, nil
	}
	return s.Layer.Pinned(s.Entry)
}

func (s Standing) pinsTools() bool { return s.Status.Allowed() && s.Entry.ToolsSHA256 != "" }

// outranks prefers an allow that pins tools, so that a second entry for the same server cannot undo the pin.
// But in one registry, another version's list never takes the place of what was decided about this one.
func (s Standing) outranks(other Standing) bool {
	oppositeFits := s.fit != ofNoVersion && s.fit == -other.fit
	switch {
	case oppositeFits && s.Layer.Registry == other.Layer.Registry:
		return s.fit > other.fit
	case s.pinsTools() != other.pinsTools():
		return s.pinsTools()
	case !s.pinsTools():
		return s.Status > other.Status
	case s.fit != other.fit:
		return s.fit > other.fit
	case s.Entry.ToolsPartial != other.Entry.ToolsPartial:
		return other.Entry.ToolsPartial
	}
	return s.Status > other.Status
}

// Note is what a report adds to the server's Trust, or "".
func (s Standing) Note() string {
	if s.NameOnly() {
		return "name-only"
	}
	return s.Status.Shortfall()
}

// Status is where a server stands.
type Status uint8

// The statuses. Of those that apply to a server, the last one here is its status.
const (
	// Unknown: no registry mentions it.
	Unknown Status = iota
	// OtherIdentity: its name is allowed, but for another server.
	OtherIdentity
	// UntrustedName: its name alone is allowed, and an untrusted project defines it.
	UntrustedName
	// UnapprovedVersion: only other versions of it are allowed.
	UnapprovedVersion
	// Expired: its allow has run out.
	Expired
	// Operator: a person allowed it.
	Operator
	// Graded: it was allowed on a grade.
	Graded
	// Denied: it, or something that runs with it, is denied.
	Denied
)

// Allowed reports whether a server of this status may be called.
func (s Status) Allowed() bool { return s == Operator || s == Graded }

// Shortfall says how a server misses an allow that it nearly has, or returns "".
func (s Status) Shortfall() string {
	switch s {
	case OtherIdentity:
		return "its name is allowed, but for another server"
	case UntrustedName:
		return "only its name is allowed, and an untrusted project defines it"
	case UnapprovedVersion:
		return "only other versions of it are allowed"
	case Expired:
		return "its allow has expired"
	default:
		return ""
	}
}

// Trust is a status in the four words that reports use.
type Trust string

// The words.
const (
	TrustGraded   Trust = "graded"
	TrustOperator Trust = "operator"
	TrustDenied   Trust = "denied"
	TrustUnknown  Trust = "unknown"
)

// Trust returns the word for a status.
func (s Status) Trust() Trust {
	switch s {
	case Operator:
		return TrustOperator
	case Graded:
		return TrustGraded
	case Denied:
		return TrustDenied
	default:
		return TrustUnknown
	}
}
