// Package consent keeps a person's yes to one call until the gate spends it.
//
// A call is known by a keyed digest, so that neither a consent nor the log holds an argument,
// and nobody who is sent the log can test a guess at one.
package consent

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/doorman/doorman/cmd/internal/enforce/decisionlog"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/registry/gate"
)

// Lifetime is how long a consent waits for its call.
const Lifetime = 5 * time.Minute

// Consent lets one call through.
type Consent struct {
	// Decision is the id of the refusal that it answers.
	Decision string    `json:"decision"`
	Digest   string    `json:"digest"`
	Expires  time.Time `json:"expires_at"`
}

// To returns the consent to the call of a decision, or says why that takes none.
func To(r decisionlog.Record, now time.Time) (Consent, error) {
	switch {
	case r.Verdict == gate.Block:
		return Consent{}, fmt.Errorf("decision %s is a BLOCK, which takes no consent; `doorman log %[1]s` says what a person can do", r.ID)
	case r.Verdict == gate.Pass:
		return Consent{}, fmt.Errorf("decision %s let its call through, so it needs no consent", r.ID)
	case r.Digest == "":
		return Consent{}, fmt.Errorf("decision %s takes no consent; `doorman log %[1]s` says what a person can do", r.ID)
	}
	return Consent{Decision: r.ID, Digest: r.Digest, Expires: now.Add(Lifetime).UTC().Truncate(time.Second)}, nil
}

// Question is what a person is asked about a refusal.
func Question(r decisionlog.Record) string {
	call := "this call"
	if r.Tool != "" {
		call += " of " + r.Tool
	}
	if server := r.ServerLabel(); server != "" {
		call += " on " + server
	}
	return "Let " + call + " through once?"
}

// LastRefusal returns the latest call that did not pass. It skips those that a person is
// to make themselves, such as the agent's own attempt to run the command that a refusal named.
func LastRefusal(records []decisionlog.Record) (decisionlog.Record, error) {
	for _, r := range slices.Backward(records) {
		if r.Verdict == gate.Block || r.Digest != "" {
			return r, nil
		}
	}
	return decisionlog.Record{}, errors.New("the log holds no refusal that takes consent; `doorman log` lists the decisions")
}

// isLive also ends a consent when the clock is set back.
func (c Consent) isLive(now time.Time) bool {
	left := c.Expires.Sub(now)
	return 0 < left && left <= Lifetime
}

// Store is the folder of the consents, one a file, and of the key for their digests.
type Store string

// Of returns the user's store.
func Of(m host.Machine) Store { return Store(m.State("consent")) }

const suffix = ".json"

// Give stores a consent, in the place of any to the same decision.
func (s Store) Give(c Consent) error {
	text, err := json.Marshal(c)
	if err != nil {
		return err
	}
	name := hex.EncodeToString([]byte(c.Decision)) + suffix
	return textfile.Write(filepath.Join(string(s), name), text, 0o600)
}

// Spend takes a consent to a call out of the store, if it has one. It also clears away those that have run out.
func (s Store) Spend(digest string, now time.Time) (Consent, bool) {
	// A store that cannot be read has no consent.
	entries, _ := os.ReadDir(string(s))
	for _, entry := range entries {
		path := filepath.Join(string(s), entry.Name())
		if !strings.HasSuffix(path, suffix) {
			continue
		}
		c := read(path)
		if !c.isLive(now) {
			_ = os.Remove(path)
			continue
		}
		// Of several gates that find it at once, only one can remove it.
		if c.Digest == digest && os.Remove(path) == nil {
			return c, true
		}
	}
	return Consent{}, false
}

// read returns the zero consent for a file that holds none.
func read(path string) Consent {
	var c Consent
	text, err := textfile.Read(path)
	if err != nil || json.Unmarshal(text, &c) != nil {
		return Consent{}
	}
	return c
}
