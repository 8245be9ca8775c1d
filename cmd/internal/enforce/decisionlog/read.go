package decisionlog

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/doorman/doorman/internal/file/textfile"
)

// Read returns the whole log.
func (l Log) Read() (History, error) {
	var all History
	// Records move to older files, so reading from new to old misses none that moves meanwhile.
	for _, path := range []string{l.current(), l.previous(), l.kept(), l.previousKept()} {
		part, err := readFile(path)
		if err != nil {
			return History{}, err
		}
		all.Records = slices.Concat(part.Records, all.Records)
		all.Damaged += part.Damaged
	}
	all.Records = seen{}.addNew(all.Records)
	all.Dropped = l.dropped()
	return all, nil
}

func readFile(path string) (History, error) {
	text, err := readText(path)
	return parseAll(text), err
}

// readText takes a missing file for an empty one.
func readText(path string) ([]byte, error) {
	text, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

func parseAll(text []byte) History {
	var h History
	for line := range bytes.Lines(text) {
		if r, ok := parse(line); ok {
			h.Records = append(h.Records, r)
		} else if len(bytes.TrimSpace(line)) > 0 {
			h.Damaged++
		}
	}
	return h
}

func parse(line []byte) (Record, bool) {
	var r Record
	err := json.Unmarshal(line, &r)
	return r, err == nil && r.ID != ""
}

// seen is a set of records. An id alone is too short to tell apart all that a log holds.
type seen map[recordKey]bool

type recordKey struct {
	id   string
	time int64
}

// addNew adds records to the set, and returns those that it lacked.
func (s seen) addNew(records []Record) []Record {
	return slices.DeleteFunc(records, func(r Record) bool {
		key := recordKey{r.ID, r.Time.UnixMilli()}
		isRepeat := s[key]
		s[key] = true
		return isRepeat
	})
}
