package faults

import (
	"fmt"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/cmd/internal/enforce/install"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/poller/builtin/mcptest"
)

const mib = 1 << 20

// capped lets the binary have so many MiB.
func (h home) capped(size int) home { return h.under("prlimit", fmt.Sprint("--data=", size*mib)) }

// gated is a home whose gate passes the call on its stdin.
func (d doorman) gated(t *testing.T) home {
	return d.home(t, files{
		userConfig: configOf("wiki"), grades: gradesOf(),
		allowlist: fmt.Sprintf(`{"servers": {"wiki": {"decision": "allow", "url": %q}}}`, url("wiki")),
	}).given(callOf("wiki", "get", "{}"))
}

// names demands that a run gives a limit as its reason, or, given "", that it succeeds and gives none.
func (h home) names(limit string, args ...string) {
	h.t.Helper()
	r := h.run(args...)
	said := r.stdout + r.stderr
	if limit == "" && (r.code != 0 || strings.Contains(said, "the limit of")) || limit != "" && !strings.Contains(said, "limit of "+limit) ||
		limit != "" && args[0] == "gate" && r.code != 2 {
		h.t.Errorf("%s, with the limit %q: %v", args, limit, r)
	}
}

func nested(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }

func (d doorman) fileLimits(t *testing.T) {
	gate, scan, poll, deny := []string{"gate"}, []string{"scan", "."}, []string{"poll", "--grades", grades}, []string{"deny", url("mail")}
	readers := map[string][][]string{
		userConfig: {gate, scan, poll}, allowlist: {gate, scan, poll, deny}, denylist: {gate, scan, poll, deny},
		ledger: {poll, deny}, settings: {gate, scan, poll}, grades: {poll, {"grade", "--tools", grades}},
	}
	for name, commands := range readers {
		h := d.gated(t).capped(120)
		h.write(files{name: ""})
		if err := os.Truncate(h.path(name), textfile.MaxSize+1); err != nil {
			t.Fatal(err)
		}
		for _, args := range commands {
			h.names("128 MiB", args...)
		}
	}

	for _, deep := range []struct {
		name, format string
		around       int
	}{
		{userConfig, strings.TrimSuffix(configOf("wiki"), "}") + `, "x": %s}`, 1},
		{denylist, `{"servers": {}, "x": %s}`, 1},
		{allowlist, `{"servers": {"wiki": {"decision": "allow", "x": %s}}}`, 3},
	} {
		for levels, limit := range map[int]string{200: "", 201: "200 levels"} {
			h := d.gated(t).capped(200)
			h.write(files{deep.name: fmt.Sprintf(deep.format, nested(levels-deep.around))})
			for _, args := range readers[deep.name] {
				h.names(limit, args...)
			}
		}
	}
	for _, text := range []string{"a = " + nested(mib), strings.Repeat("a.", mib) + "a = 1"} {
		h := d.gated(t).capped(200)
		h.write(files{settings: text})
		for _, args := range readers[settings] {
			h.names("200 levels", args...)
		}
	}

	h := d.gated(t).capped(400)
	config := configOf("wiki")
	h.write(files{userConfig: config[:len(config)-1] + `, "history": "` + strings.Repeat("x", textfile.MaxSize-len(config)-15) + `"}`})
	for _, args := range readers[userConfig] {
		h.names("", args...)
	}

	// A write must not make a registry that can no longer be read.
	h = d.gated(t)
	h.write(files{ledger: strings.Repeat(" ", textfile.MaxSize-10)})
	h.names("128 MiB", deny...)
	h.names("", poll...)

	h = d.gated(t).capped(400)
	for size, limit := range map[int]string{64 * mib: "", 64*mib + 1: "64 MiB"} {
		frame := callOf("wiki", "get", `{"text": "%s"}`)
		h.given(fmt.Sprintf(frame, strings.Repeat(" ", size-len(frame)+2))).names(limit, gate...)
	}
}

func (d doorman) replyLimits(t *testing.T) {
	tools := func(n int) func(*string) string {
		var list []string
		for i := range n {
			list = append(list, fmt.Sprintf(`{"name": "get_%d"}`, i))
		}
		return mcptest.Always(`{"tools": [` + strings.Join(list, ",") + `]}`)
	}
	pages := func(n int) func(*string) string {
		return func(cursor *string) string {
			page := 1
			if cursor != nil {
				page, _ = strconv.Atoi(*cursor)
			}
			if page == n {
				return `{"tools": [{"name": "get"}]}`
			}
			return fmt.Sprintf(`{"tools": [], "nextCursor": "%d"}`, page+1)
		}
	}
	padded := func(size int) func(*string) string {
		return mcptest.Always(`{"tools": [{"name": "get"}]` + strings.Repeat(" ", size) + `}`)
	}
	for _, reply := range []struct {
		list  func(*string) string
		limit string
	}{
		{tools(10_000), ""}, {tools(10_001), "10000"},
		{mcptest.Always(`{"tools": [` + strings.Repeat("{},", 4*mib) + `{}]}`), "10000"},
		{pages(1000), ""}, {pages(1001), "1000 pages"},
		{padded(32*mib - 200), ""}, {padded(32 * mib), "32 MiB"},
	} {
		server := httptest.NewServer(&mcptest.Server{Results: map[string]func(*string) string{"tools/list": reply.list}})
		d.home(t, nil).capped(500).names(reply.limit, "grade", server.URL+"/mcp")
		server.Close()
	}
}

// starvedGate gives the gate a call that it would pass, but not the memory or the time.
func (d doorman) starvedGate(t *testing.T) {
	h := d.gated(t).given(callOf("wiki", "get", `{"text": "`+strings.Repeat(" ", 60*mib)+`"}`))
	h.must("gate")
	if r := h.capped(60).run("gate"); r.code != 2 || r.stderr == "" {
		t.Errorf("with less memory than the payload takes: %v", r)
	}
	// With less, it dies of a signal before it starts, and the installed line has to block for it.
	for _, client := range hook.Clients() {
		line := install.NewCommand(h.Machine, client, h.binary).String()
		if r := h.under("sh", "-c", "ulimit -d 10000; "+line).run(); r.code != 2 {
			t.Errorf("%s, with no memory to start in: %v", client, r)
		}
	}
	// A FIFO that is open for writing too never ends.
	h.under("sh", "-c", `mkfifo stalled && exec "$@" <>stalled`, "sh").names("3s", "gate")
}
