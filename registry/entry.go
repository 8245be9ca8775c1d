package registry

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/internal/identity"
)

// Basis is who stands behind an entry.
type Basis string

// A source's grade, or a person's word.
const (
	BasisGraded   Basis = "graded"
	BasisOperator Basis = "operator"
)

// Entry is one decision about one server.
type Entry struct {
	Key string
	// Identity is zero in a name-only entry.
	Identity identity.Identity
	// URLs and CommandLines are the secret-free spellings that were seen.
	URLs         []string
	CommandLines [][]string
	// Strict is set on an allow that was written since arguments count. It admits its identity
	// alone, while an older one also admits the CommandLines whose identity has since changed.
	Strict bool
	// Versions limits the entry to those versions of a package. A denial
	// limited this way also blocks unpinned use if Unpinned is set.
	Versions []string
	Unpinned bool
	Basis    Basis
	Why      string
	Evidence
	AddedAt   string
	ExpiresAt time.Time
	Approvals Approvals
	// ToolsSHA256 is the digest of the pinned tool list.
	ToolsSHA256 string
	Trial
	// GradedVersion is the version that Evidence, ToolsSHA256 and Trial are of, if that is known.
	// Releases hold the same for the allow's other versions; see [Entry.At].
	GradedVersion string
	Releases      []Release
	// Line is where the entry starts in its file, or 0 if it is new.
	Line int

	unknown jsontext.Value
	// isOtherRelease is set once At has put one of the Releases in the entry's own fields.
	isOtherRelease bool
}

// identities returns the entry's own, and those of its extra packages.
func (e Entry) identities() []identity.Identity {
	ids := []identity.Identity{e.Identity}
	for _, extra := range e.Identity.Extras() {
		ids = append(ids, extra.Identity)
	}
	return ids
}

// Expired reports whether the entry has run out.
func (e Entry) Expired(now time.Time) bool { return !e.ExpiresAt.IsZero() && !now.Before(e.ExpiresAt) }

// Lapsed reports whether a denial has run out, which a failure never does.
func (e Entry) Lapsed(now time.Time) bool { return e.Expired(now) && !e.Failed() }

// Reason says in a phrase why the entry stands.
func (e Entry) Reason() string {
	switch {
	case e.HardFail != "":
		return "hard fail: " + string(e.HardFail)
	case e.Why != "":
		return e.Why
	case e.Grade != "":
		return "graded " + string(e.Grade)
	}
	return "no reason recorded"
}

// ValidKey refuses a name that clembot-doorman's gate would misread.
func ValidKey(key string) error {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
	if key == "" || key == "servers" || strings.Contains(key, "__") || strings.Trim(key, alphabet) != "" {
		return fmt.Errorf("%q cannot be a registry key: use letters, digits, . - and single _, and not the word servers", key)
	}
	return nil
}

// ParseExpiry reads an RFC 3339 time, or a date, which means its first moment in UTC.
func ParseExpiry(text string) (time.Time, error) {
	layout := time.RFC3339
	if len(text) == len(time.DateOnly) {
		layout = time.DateOnly
	}
	at, err := time.Parse(layout, text)
	if err != nil {
		return time.Time{}, errors.New("the expiry is not a date such as 2030-01-31 or a time such as 2030-01-31T12:00:00Z")
	}
	return at, nil
}

// Union returns the sorted values of list and more, each once, leaving list as it is.
func Union[T cmp.Ordered](list []T, more ...T) []T {
	all := slices.Concat(list, more)
	slices.Sort(all)
	return slices.Compact(all)
}

// UnionLines is Union for command lines.
func UnionLines(list [][]string, more ...[]string) [][]string {
	all := slices.Concat(list, more)
	slices.SortFunc(all, slices.Compare)
	return slices.CompactFunc(all, slices.Equal)
}
