package decisionlog

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"github.com/doorman/doorman/internal/file/textfile"
)

// MaxSize is the size at which a file of the log is set aside, in the place of the one before it.
const MaxSize = 2 << 20

// A record moves through these files in turn. A plain pass goes no further than the second.
func (l Log) current() string      { return string(l) }
func (l Log) previous() string     { return string(l) + ".1" }
func (l Log) kept() string         { return string(l) + ".kept" }
func (l Log) previousKept() string { return string(l) + ".kept.1" }

func (l Log) droppedFile() string { return string(l) + ".dropped" }

func isFull(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() >= MaxSize
}

// rotationWait is how long a gate waits for another one that is rotating. It is well within the time that a hook has for the log.
const rotationWait = 200 * time.Millisecond

// rotate waits for a rotation under way, since writers that went on meanwhile would fill the file past its bound.
// A run that is cut short may leave a record in two files, but never in none.
func (l Log) rotate() error {
	lock := flock.New(string(l)+".lock", flock.SetFlag(textfile.LockFlags))
	defer lock.Close()
	ctx, cancel := context.WithTimeout(context.Background(), rotationWait)
	defer cancel()
	held, err := lock.TryLockContext(ctx, time.Millisecond)
	if !held || !isFull(l.current()) {
		return err
	}
	leaving, err := readText(l.previous())
	if err != nil {
		return err
	}
	dropped := l.dropped()
	var toKeep []byte
	for line := range bytes.Lines(leaving) {
		r, ok := parse(line)
		switch {
		case ok && r.IsPlainPass():
			dropped.Passes = r.Time
		case ok:
			toKeep = append(toKeep, line...)
		}
	}
	makesRoom := len(toKeep) > 0 && isFull(l.kept())
	if makesRoom {
		if oldest, _ := readFile(l.previousKept()); len(oldest.Records) > 0 {
			dropped.Others = oldest.Records[len(oldest.Records)-1].Time
		}
	}
	if err := l.writeDropped(dropped); err != nil {
		return err
	}
	if makesRoom {
		if err := os.Rename(l.kept(), l.previousKept()); err != nil {
			return err
		}
	}
	if len(toKeep) > 0 {
		if err := appendLines(l.kept(), toKeep); err != nil {
			return err
		}
	}
	// On Windows a reader can hold up the rename for long, and each new attempt would keep these records again.
	if err := os.Remove(l.previous()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(l.current(), l.previous())
}

func (l Log) writeDropped(dropped Dropped) error {
	text, err := json.Marshal(dropped)
	if err != nil {
		return err
	}
	return textfile.Write(l.droppedFile(), text, 0o600)
}

// dropped reads what rotate has noted. Without that note, anything before the file that was set aside may be gone.
func (l Log) dropped() Dropped {
	var dropped Dropped
	text, err := textfile.Read(l.droppedFile())
	if err == nil && json.Unmarshal(text, &dropped) == nil {
		return dropped
	}
	previous, _ := readFile(l.previous())
	if len(previous.Records) == 0 {
		return Dropped{}
	}
	start := previous.Records[0].Time
	return Dropped{Passes: start, Others: start}
}
