package notice

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/doorman/doorman/diffs/delivery"
	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/registry"
)

// pendingDenial is the action of a denial that waits on the revocation branch.
const pendingDenial registry.Action = "proposed"

// A mark is how far a person has been told about one registry. It lists
// events rather than a time, because a merge can bring in older ones.
type mark struct {
	path string
	// version changes whenever the ledger or the revocation branch does.
	version string
	seen    []string
}

func (k mark) save() error {
	return textfile.Write(k.path, []byte(k.version+"\n"+strings.Join(k.seen, "\n")+"\n"), 0o600)
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

// catchUp returns what polls have done to a registry since its mark, and the
// next mark, which is nil if nothing has moved. Without a mark, only the last poll is news.
func catchUp(m host.Machine, at registry.Location) (*mark, []registry.Event, error) {
	next := &mark{path: m.State("noticed", digest(at.Dir))}
	if info, err := os.Stat(filepath.Join(at.Dir, registry.LedgerFile)); err == nil {
		next.version = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	repo, _ := git.Open(at)
	if repo != nil {
		if ref, err := repo.Reference(plumbing.NewBranchReferenceName(delivery.RevokeBranch), false); err == nil {
			next.version += " " + ref.Hash().String()
		}
	}
	saved, err := textfile.Read(next.path)
	isFirstRun := err != nil
	version, digests, _ := strings.Cut(string(saved), "\n")
	if version == next.version {
		return nil, nil, nil
	}
	events, err := polled(at, repo)
	if err != nil {
		return nil, nil, err
	}
	// Another branch may be checked out, so an event that is absent today stays seen.
	next.seen = strings.Fields(digests)
	seen := map[string]bool{}
	for _, d := range next.seen {
		seen[d] = true
	}
	lastPoll := ""
	for _, e := range events {
		lastPoll = max(lastPoll, e.Time)
	}
	var news []registry.Event
	for _, e := range events {
		d := digest(e.Time, string(e.Action), e.Key, e.Identity.String(), strings.Join(e.Versions, " "))
		if seen[d] {
			continue
		}
		next.seen = append(next.seen, d)
		if !isFirstRun || e.Action == pendingDenial || e.Time == lastPoll {
			news = append(news, e)
		}
	}
	return next, news, nil
}

// polled returns the ledger's lines that polls wrote, and the denials that wait on the branch.
func polled(at registry.Location, repo *git.Repository) ([]registry.Event, error) {
	r, err := registry.Load(at)
	if err != nil {
		return nil, err
	}
	events := slices.DeleteFunc(slices.Clone(r.Ledger()), func(e registry.Event) bool {
		return !strings.HasPrefix(strings.TrimPrefix(e.Command, "doorman "), "poll")
	})
	if repo == nil {
		return events, nil
	}
	// A branch that cannot be read must not hide the ledger's news.
	pending, _ := delivery.PendingOn(repo, delivery.RevokeBranch, r)
	for _, g := range pending {
		events = append(events, registry.Event{Action: pendingDenial, Identity: g.Identity, Versions: g.Versions})
	}
	return events, nil
}
