package hardfail

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/registry"
)

// ErrSeenAgain means that a source repeated a hard fail while it was being lifted.
var ErrSeenAgain = errors.New("another run saw the server fail while the source was being asked; run this again")

// Memory is the folder that holds the records.
type Memory struct {
	Dir string
	// team is the pulled copy, whose rulings end a hard fail here too.
	team registry.Location
}

// In returns the user's memory.
func In(m host.Machine) Memory { return Memory{Dir: m.State("hard-fails"), team: registry.Team(m)} }

func (m Memory) path() string { return filepath.Join(m.Dir, "seen.json") }

type document struct {
	Records []Record `json:"hard_fails"`
}

// Records returns all that is remembered. A file that does not parse is an error, and never an empty memory.
func (m Memory) Records() ([]Record, error) {
	text, err := textfile.Read(m.path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the remembered hard fails: %w", err)
	}
	const advice = "it holds the remembered hard fails, so mend it, or move it away to forget them"
	var saved document
	if err := json.Unmarshal(text, &saved); err != nil {
		return nil, fmt.Errorf("%s:%d: %w; %s", m.path(), max(textfile.JSONLine(text, err), 1), textfile.JSONCause(err), advice)
	}
	if saved.Records == nil {
		return nil, fmt.Errorf(`%s:1: there is no "hard_fails" array; %s`, m.path(), advice)
	}
	return saved.Records, nil
}

// Remember adds records. With none, it touches nothing.
func (m Memory) Remember(seen ...Record) error {
	if len(seen) == 0 {
		return nil
	}
	err := m.update(func(records []Record) ([]Record, error) { return merged(append(records, seen...)), nil })
	if err != nil {
		return fmt.Errorf("the hard fail of %s was not remembered: %w", seen[0].Identity, err)
	}
	return nil
}

// merged makes one record of all the sightings of each hard fail.
func merged(sightings []Record) []Record {
	var records []Record
	places := map[string]int{}
	for _, r := range sightings {
		if i, known := places[r.key()]; known {
			records[i] = r.after(records[i])
			continue
		}
		places[r.key()] = len(records)
		records = append(records, r)
	}
	return records
}

// Forget removes the records that a lift has cleared, or none if one of them was seen again since it was read.
func (m Memory) Forget(cleared []Record) error {
	if len(cleared) == 0 {
		return nil
	}
	return m.update(func(records []Record) ([]Record, error) {
		for _, old := range cleared {
			i := slices.IndexFunc(records, func(r Record) bool { return r.key() == old.key() })
			if i < 0 {
				continue
			}
			if records[i].SeenAt.After(old.SeenAt) {
				return nil, ErrSeenAgain
			}
			records = slices.Delete(records, i, i+1)
		}
		return records, nil
	})
}

func (m Memory) update(change func([]Record) ([]Record, error)) error {
	unlock, err := textfile.Lock(filepath.Join(m.Dir, "lock"))
	if err != nil {
		return err
	}
	defer unlock()
	records, err := m.Records()
	if err != nil {
		return err
	}
	records, err = change(records)
	if err != nil {
		return err
	}
	text, err := json.Marshal(document{Records: records}, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	textfile.Sweep(m.Dir)
	return textfile.Write(m.path(), append(text, '\n'), 0o600)
}
