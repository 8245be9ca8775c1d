package decisionlog

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/registry/gate"
)

func TestLogStaysBoundedAndWholeUnderManyWriters(t *testing.T) {
	log := Of(testenv.Machine(t))
	var writers sync.WaitGroup
	for writer := range 8 {
		writers.Go(func() {
			for i := range 200 {
				if err := log.Append(Record{ID: fmt.Sprint(writer, "-", i), Tool: strings.Repeat("x", 4000)}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	if err := log.Append(Record{ID: "new"}); err != nil {
		t.Fatal(err)
	}
	history, err := log.Read()
	records, damaged := history.Records, history.Damaged
	if size := len(records) * 4000; err != nil || damaged > 0 || size < MaxSize*9/10 || size > 2*MaxSize+8*4000 || records[len(records)-1].ID != "new" {
		t.Errorf("%d records, %d damaged lines, error %v", len(records), damaged, err)
	}
}

func TestACutLineCostsOnlyItself(t *testing.T) {
	log := Of(testenv.Machine(t))
	testenv.WriteFile(t, string(log), `{"id":"a"}`+"\n"+`{"id":"b","ts`)
	if err := log.Append(Record{ID: "c"}); err != nil {
		t.Fatal(err)
	}
	if history, _ := log.Read(); len(history.Records) != 2 || history.Damaged != 1 {
		t.Errorf("the log holds %+v", history)
	}
}

func TestRecordHoldsNoArgumentOrCredential(t *testing.T) {
	const token = "ghp" + "_q7Rw2LmZ9tKc4VbN8dHsJ3pYe6GuA1fX5nTo"
	log, a := Of(testenv.Machine(t)), gate.Action{Tool: token + strings.Repeat(" x", 1<<19), Arguments: gate.Argument("diary", "dear")}
	a.Server.Name = "a\x1b[2J " + token
	if err := log.Append(NewRecord(time.Now(), "proxy", "~", a, gate.Policy{}.Decide(a))); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(string(log))
	if line := string(text); len(line) > 2000 || strings.Contains(line, token[4:]) || strings.Contains(line, "dear") || !strings.Contains(line, "server_unknown") {
		t.Errorf("the log holds %.3000s", line)
	}
}
