package decisionlog

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/registry/gate"
)

// perFile is how many of a writer's records fill a file.
const perFile = 32

// A writer numbers its records, and makes one each second.
type writer struct {
	t     *testing.T
	log   Log
	count int
}

func newWriter(t *testing.T) *writer { return &writer{t: t, log: Of(testenv.Machine(t))} }

func timeOf(number int) time.Time { return time.Date(2030, 1, 1, 0, 0, number, 0, time.UTC) }

func (w *writer) add(count int, would gate.Verdict) {
	for range count {
		r := Record{ID: fmt.Sprint(w.count), Time: timeOf(w.count), Would: would, Tool: strings.Repeat("x", MaxSize/perFile)}
		testenv.Must(w.t, w.log.Append(r))
		w.count++
	}
}

func (w *writer) read(f Filter) History {
	history, err := w.log.Read()
	testenv.Must(w.t, err)
	return history.Only(f)
}

func TestPassesNeverPushOutTheRest(t *testing.T) {
	w := newWriter(t)
	w.add(1, gate.Block)
	w.add(perFile, gate.Pass)
	if gap := w.read(Filter{}).Dropped.Gap(); gap != "" {
		t.Errorf("nothing is gone yet, but %s", gap)
	}
	w.add(10*perFile, gate.Pass)
	if blocks := w.read(Filter{Verdict: new(gate.Block)}); len(blocks.Records) != 1 || blocks.Dropped.Gap() != "" {
		t.Errorf("%d blocks are left, and %q", len(blocks.Records), blocks.Dropped.Gap())
	}
	all := w.read(Filter{})
	if oldestPass := all.Records[1]; len(all.Records) > 2*perFile+1 || !all.Dropped.Passes.Equal(oldestPass.Time.Add(-time.Second)) {
		t.Errorf("%d records are left, with passes from %v, and %q", len(all.Records), oldestPass.Time, all.Dropped.Gap())
	}
	if gap := w.read(Filter{Since: all.Records[1].Time}).Dropped.Gap(); gap != "" {
		t.Errorf("the window starts after what is gone, but %s", gap)
	}
}

func TestTheRestIsBoundedTooAndSaysSo(t *testing.T) {
	w := newWriter(t)
	w.add(10*perFile, gate.Block)
	blocks := w.read(Filter{Verdict: new(gate.Block)})
	if count := len(blocks.Records); count < 3*perFile || count > 6*perFile {
		t.Errorf("%d blocks are left", count)
	}
	if oldest := blocks.Records[0]; !blocks.Dropped.Others.Equal(oldest.Time.Add(-time.Second)) {
		t.Errorf("the oldest block is of %v, and %q", oldest.Time, blocks.Dropped.Gap())
	}
}

func TestALogWithoutItsNoteMayLackAnything(t *testing.T) {
	w := newWriter(t)
	w.add(3*perFile, gate.Pass)
	testenv.Must(t, os.Remove(w.log.droppedFile()))
	start := w.read(Filter{}).Records[0].Time
	w.add(3*perFile, gate.Pass)
	if dropped := w.read(Filter{Verdict: new(gate.Block)}).Dropped; !dropped.Others.Equal(start) {
		t.Errorf("the log began at %v, and %q", start, dropped.Gap())
	}
}

func TestARotationThatWasCutShortRepeatsNoRecord(t *testing.T) {
	w := newWriter(t)
	w.add(2*perFile, gate.Block)
	leaving, err := os.ReadFile(w.log.previous())
	testenv.Must(t, err)
	testenv.Must(t, appendLines(w.log.kept(), leaving))
	w.add(1, gate.Block)
	if count := len(w.read(Filter{}).Records); count != w.count {
		t.Errorf("the log shows %d of %d records", count, w.count)
	}
}

func TestTailGivesEachRecordOnce(t *testing.T) {
	w := newWriter(t)
	tail := Tail{Log: w.log}
	given := 0
	for _, count := range []int{0, 0, 1, 0, 3, perFile - 4, 1, perFile - 1, perFile, perFile + 5, 0, 2} {
		w.add(count, gate.Pass)
		news, err := tail.Next()
		testenv.Must(t, err)
		for _, r := range news.Records {
			if r.ID != fmt.Sprint(given) {
				t.Fatalf("got record %s, want %d", r.ID, given)
			}
			given++
		}
		if given != w.count || news.Dropped.Gap() != "" {
			t.Fatalf("got %d of %d records, and %q", given, w.count, news.Dropped.Gap())
		}
	}

	w.add(1, gate.Block)
	w.add(4*perFile, gate.Pass)
	news, err := tail.Next()
	if err != nil || news.Records[0].Would != gate.Block || news.Dropped.Passes.IsZero() {
		t.Errorf("a slow reader got record %s first, %q and error %v", news.Records[0].ID, news.Dropped.Gap(), err)
	}
}

func TestTailWaitsForTheEndOfALine(t *testing.T) {
	w := newWriter(t)
	tail := Tail{Log: w.log}
	var ids []string
	for _, text := range []string{`{"id":"a"}` + "\n", `{"id":"a"}` + "\n" + `{"id`, `{"id":"a"}` + "\n" + `{"id":"b"}` + "\n", `{"id":"c"}` + "\n"} {
		testenv.WriteFile(t, string(w.log), text)
		news, err := tail.Next()
		if err != nil || news.Damaged > 0 {
			t.Errorf("%q gives %d damaged lines and error %v", text, news.Damaged, err)
		}
		for _, r := range news.Records {
			ids = append(ids, r.ID)
		}
	}
	if got := strings.Join(ids, ""); got != "abc" {
		t.Errorf("got %s", got)
	}
}
