package registry_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/registry"
)

func TestWatchSeesEveryChangeAtOnce(t *testing.T) {
	at := registry.User(testenv.Machine(t))
	allowFile, denyFile := filepath.Join(at.Dir, registry.AllowFile), filepath.Join(at.Dir, registry.DenyFile)
	w := &registry.Watch{Subject: identity.Subject{Name: "wiki"}}
	allowed := func() bool {
		r, err := w.Load(at)
		return err == nil && r.Alone().Judge(w.Subject, time.Now()).Status.Allowed()
	}
	allow := func(name string) {
		testenv.WriteFile(t, allowFile, `{"servers": {"`+name+`": {"decision": "allow"}}}`)
	}
	hourAgo := time.Now().Add(-time.Hour)
	revocations := map[string]func(){
		"an edit that keeps the size": func() { allow("maps") },
		"a new denylist":              func() { testenv.WriteFile(t, denyFile, `{"servers": {"wiki": {"decision": "deny"}}}`) },
		"a damaged denylist":          func() { testenv.WriteFile(t, denyFile, `{`) },
		"a deleted allowlist":         func() { testenv.Must(t, os.Remove(allowFile)) },
		"another file of the same age": func() {
			testenv.Must(t, os.Rename(allowFile, allowFile+".old"))
			allow("maps")
			testenv.Must(t, os.Chtimes(allowFile, hourAgo, hourAgo))
		},
	}
	if runtime.GOOS != "windows" {
		revocations["an edit that keeps the size and the time"] = func() {
			allow("maps")
			testenv.Must(t, os.Chtimes(allowFile, hourAgo, hourAgo))
		}
	}
	isKept := func() bool {
		first, _ := w.Load(at)
		again, _ := w.Load(at)
		return again == first
	}
	for name, revoke := range revocations {
		w = &registry.Watch{Subject: w.Subject}
		testenv.Must(t, os.RemoveAll(denyFile))
		allow("wiki")
		testenv.Must(t, os.Chtimes(allowFile, hourAgo, hourAgo))
		// A registry is kept only once its files have settled.
		for start := time.Now(); !isKept() && time.Since(start) < 10*time.Second; {
			time.Sleep(10 * time.Millisecond)
		}
		if !isKept() || !allowed() {
			t.Errorf("before %s, the registry was read again or allows nothing", name)
		}
		revoke()
		if allowed() {
			t.Errorf("%s was missed", name)
		}
	}

	// Many of these share a time stamp with the one before.
	testenv.Must(t, os.RemoveAll(denyFile))
	for i := range 200 {
		name := []string{"wiki", "maps"}[i%2]
		allow(name)
		if allowed() != (name == "wiki") {
			t.Fatalf("edit %d was missed", i)
		}
	}
}
