package decisionlog

import (
	"bytes"
	"io/fs"
	"os"
	"slices"
	"time"
)

// TailInterval is how often a [Tail] is asked for more.
const TailInterval = 200 * time.Millisecond

// Tail follows a log. It keeps no file open, which on Windows would stand in the way of a rotation.
type Tail struct {
	Log Log

	// file and text are the current file as it was last read, without a line that was still being written.
	file fs.FileInfo
	text []byte
	seen seen
	// latest is the time of the last record that was returned.
	latest time.Time
}

// Next returns the whole log at first, and then what has come since. Its Dropped is then what came and went in between.
func (t *Tail) Next() (History, error) {
	file, _ := os.Stat(t.Log.current())
	if t.seen != nil && isUnchanged(t.file, file) {
		return History{}, nil
	}
	text, err := readText(t.Log.current())
	if err != nil {
		return History{}, err
	}
	text = text[:bytes.LastIndexByte(text, '\n')+1]

	var news History
	if added, hasGrown := bytes.CutPrefix(text, t.text); hasGrown && len(t.text) > 0 {
		news = parseAll(added)
		news.Records = t.seen.addNew(news.Records)
	} else {
		news, err = t.reread()
	}
	if err != nil {
		return History{}, err
	}
	t.file, t.text = file, text
	if len(news.Records) > 0 {
		t.latest = news.Records[len(news.Records)-1].Time
	}
	return news, nil
}

// reread finds what is new in all of the log's files, as it must after a rotation.
func (t *Tail) reread() (History, error) {
	all, err := t.Log.Read()
	if err != nil {
		return History{}, err
	}
	before := t.seen
	t.seen = seen{}
	t.seen.addNew(slices.Clone(all.Records))
	if before == nil {
		return all, nil
	}
	missed := all.Dropped.For(Filter{Since: t.latest.Add(time.Millisecond)})
	return History{Records: before.addNew(all.Records), Dropped: missed}, nil
}

func isUnchanged(before, now fs.FileInfo) bool {
	if before == nil || now == nil {
		return before == now
	}
	return before.Size() == now.Size() && before.ModTime().Equal(now.ModTime())
}
