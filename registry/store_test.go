package registry_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/manifest"
)

var today = registry.Stamp{Now: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC), Command: "test"}

func id(text string) identity.Identity {
	parsed, _ := identity.Parse(text)
	return parsed
}

func byHand(key, server string, versions ...string) registry.Entry {
	return registry.Entry{Key: key, Identity: id(server), Versions: versions, Basis: registry.BasisOperator}
}

func saved(t testing.TB, files map[string]string) registry.Location {
	at := registry.User(testenv.Machine(t))
	for name, text := range files {
		testenv.WriteFile(t, filepath.Join(at.Dir, name), text)
	}
	return at
}

func contents(t testing.TB, at registry.Location, name string) string {
	data, err := os.ReadFile(filepath.Join(at.Dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func admit(at registry.Location, e registry.Entry) error {
	return registry.Update(at, nil, today, func(r *registry.Draft) error { return r.Admit(e, nil, today) })
}

const handWritten = `{
    "version": 1,
    "updated_at": "2026-09-13T00:00:00.000Z",
    "servers": {
        "zebra":{ "url":"https:\/\/zebra.example/mcp/", "decision":"allow", "grade":"B", "score":74.50, "x":[1e2] },
        "gone": {"decision": "allow"},
        "notes": {"decision": "allow", "url": "https://notes.example/mcp", "assigned_to": "researcher"}
    },
    "note": "kept"
}
`

const handWrittenAfter = `{
    "version": 1,
    "updated_at": "2030-01-02T03:04:05Z",
    "servers": {
        "zebra":{ "url":"https:\/\/zebra.example/mcp/", "decision":"allow", "grade":"B", "score":74.50, "x":[1e2] },
        "notes": {
            "decision": "allow",
            "url": "https://notes.example/mcp",
            "basis": "operator",
            "grade": null,
            "score": null,
            "audit_id": null,
            "assigned_to": "researcher"
        },
        "added": {
            "decision": "allow",
            "basis": "operator",
            "grade": null,
            "score": null,
            "audit_id": null
        }
    },
    "note": "kept"
}
`

func TestAWriteKeepsWhatItDoesNotChange(t *testing.T) {
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf(handWritten))
	for name, c := range map[string][2]string{
		"plain": {handWritten, handWrittenAfter}, "BOM": {"\xef\xbb\xbf" + handWritten, handWrittenAfter},
		"CRLF": {crlf(handWritten), crlf(handWrittenAfter)}, "UTF-16": {utf16, crlf(handWrittenAfter)},
	} {
		const oldLine = `{"ts":"x","event":"denied","server":"old","grade":"F","source":"poller --write"}`
		at := saved(t, map[string]string{registry.AllowFile: c[0], registry.LedgerFile: oldLine})
		err := registry.Update(at, nil, today, func(r *registry.Draft) error {
			r.Deny(byHand("gone", ""), today)
			return errors.Join(r.Admit(byHand("notes", "https://notes.example/mcp"), nil, today), r.Admit(byHand("added", ""), nil, today))
		})
		if got := contents(t, at, registry.AllowFile); err != nil || got != c[1] {
			t.Errorf("%s: %v\n%s", name, err, got)
		}
		if lines := strings.Split(contents(t, at, registry.LedgerFile), "\n"); len(lines) != 6 || lines[0] != oldLine {
			t.Errorf("%s: the ledger is %q", name, lines)
		}
	}
}

func TestAFileThatDoesNotParseIsNeverReplaced(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      ":1: not valid JSON: it ends too soon",
		"{\n\"servers\": {\"a\": {":             ":2: not valid JSON: it ends too soon",
		"{\"servers\": {}} x":                   "text follows",
		"{\"servers\": {\n// c\n}}":             ":2: not valid JSON",
		"[]":                                    "not a JSON object",
		"{}":                                    `no "servers"`,
		`{"servers": null}`:                     "not a JSON object",
		`{"servers": {"a": true}}`:              `"a" is not a JSON object`,
		`{"servers": {"a": {"score": "high"}}}`: "/servers/a/score",
		`{"servers": {"a": {}, "a": {}}}`:       `"a" appears twice`,
		`{"version": 2, "servers": {}}`:         "needs a newer doorman",
		`{"servers": {}, "x": ` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + "}": "200 levels",
	} {
		for _, name := range []string{registry.AllowFile, registry.DenyFile} {
			at := saved(t, map[string]string{name: text})
			if err := admit(at, byHand("a", "")); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), name) {
				t.Errorf("%.40q gave %v, want %q", text, err, want)
			}
			if files, _ := os.ReadDir(at.Dir); contents(t, at, name) != text || len(files) != 1 {
				t.Errorf("%.40q: the registry changed", text)
			}
		}
	}
	at := saved(t, map[string]string{registry.LedgerFile: "{}\n\n<<<<<<< HEAD\n"})
	if err := admit(at, byHand("a", "")); err == nil || !strings.Contains(err.Error(), "ledger.jsonl:3") {
		t.Errorf("a broken ledger gave %v", err)
	}
}

func TestTheNPMToolsRegistryOpens(t *testing.T) {
	at := registry.At(testenv.Machine(t), testenv.NPM(t, "clembot-doorman", "doorman", "registry"))
	r, err := registry.Load(at)
	if err != nil {
		t.Fatal(err)
	}
	allowed, _ := r.Allowed("deepwiki")
	denied, _ := r.Denied("planted-bad")
	if allowed.Basis != registry.BasisGraded || allowed.Identity.IsZero() || denied.HardFail == "" || r.Defects(today.Now) != nil {
		t.Errorf("got %+v, %+v and %v", allowed, denied, r.Defects(today.Now))
	}
}

func TestTwentyWritersLoseNothing(t *testing.T) {
	at := saved(t, nil)
	var writers sync.WaitGroup
	for i := range 20 {
		writers.Go(func() {
			if err := admit(at, byHand(fmt.Sprint("s", i), "")); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if r, err := registry.Load(at); err != nil || len(slices.Collect(r.Allows())) != 20 || len(r.Ledger()) != 20 {
		t.Errorf("entries or ledger lines are missing: %v", err)
	}
}

func TestAPinnedListLivesAsLongAsItsAllow(t *testing.T) {
	at, wiki := saved(t, nil), byHand("wiki", "https://wiki.example/mcp")
	tools, _ := manifest.Parse([]byte(`[{"name": "search"}]`))
	if err := registry.Update(at, nil, today, func(r *registry.Draft) error { return r.Admit(wiki, &tools, today) }); err != nil {
		t.Fatal(err)
	}
	r, _ := registry.Load(at)
	allow, _ := r.Allowed("wiki")
	if pinned, err := r.Pinned(allow); err != nil || pinned.Digest() != tools.Digest() {
		t.Fatalf("got %v, %v", pinned, err)
	}
	file := filepath.Join(at.Dir, registry.ManifestsDir, wiki.Identity.Slug()+".json")
	testenv.WriteFile(t, file, `[{"name": "search"}, {"name": "run"}]`)
	if defects := r.Defects(today.Now); len(defects) != 1 || !strings.Contains(defects[0].Err.Error(), "does not match") {
		t.Errorf("an edited list gave %v", defects)
	}
	err := registry.Update(at, nil, today, func(r *registry.Draft) error { r.Deny(wiki, today); return nil })
	if _, left := os.Stat(file); err != nil || left == nil {
		t.Errorf("the list outlived its allow: %v", err)
	}
}

func FuzzAListSurvivesAWrite(f *testing.F) {
	f.Add(handWritten)
	f.Add(`{"servers":{"a":{"decision":"allow"} , "b" : {}},"updated_at":null}`)
	f.Fuzz(func(t *testing.T, text string) {
		read := func(name string) ([]byte, error) {
			if name != registry.AllowFile {
				return nil, os.ErrNotExist
			}
			return []byte(text), nil
		}
		parsed, err := registry.Parse(registry.Location{}, read)
		if err != nil {
			return
		}
		r := parsed.Draft(nil)
		if r.Admit(byHand("added", ""), nil, today) != nil {
			return
		}
		files, err := r.Files(today)
		if err != nil {
			t.Fatal(err)
		}
		text = string(files[len(files)-1].Data)
		again, err := registry.Parse(registry.Location{}, read)
		if err != nil || len(slices.Collect(again.Allows())) != len(slices.Collect(r.Allows())) {
			t.Fatalf("%v in\n%s", err, text)
		}
	})
}
