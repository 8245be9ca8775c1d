package git_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/doorman/doorman/diffs/git"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/registry"
)

// other is the size of each file that no clone reads, and little what a fetch may take that has none of them.
const other, little = 2 << 20, 20 << 10

// A monorepo is served by real git, and counts the bytes of the packs that it sends.
type monorepo struct {
	*testing.T
	host.Machine
	checkout, address string
	sent              atomic.Int64
	down              atomic.Bool
}

func noise(seed byte, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return string(data)
}

func onBothServers(t *testing.T, test func(r *monorepo, filters bool)) {
	for _, filters := range []bool{false, true} {
		t.Run(fmt.Sprint("filters=", filters), func(t *testing.T) { test(newMonorepo(t, filters), filters) })
	}
}

func newMonorepo(t *testing.T, filters bool) *monorepo {
	r := &monorepo{T: t, Machine: testenv.Machine(t)}
	bare := r.Abs("~/served/app")
	r.checkout = r.Abs("~/checkout")
	run(t, r.Home, "init", "--bare", "-b", "main", bare)
	run(t, bare, "config", "uploadpack.allowFilter", fmt.Sprint(filters))
	run(t, bare, "config", "uploadpack.allowAnySHA1InWant", fmt.Sprint(filters))
	run(t, r.Home, "init", "-b", "main", r.checkout)
	run(t, r.checkout, "remote", "add", "origin", bare)
	r.push("main", "video", noise(1, other), "src/a", noise(2, other/4), "registry/list", noise(3, 3000)+"first")

	backend := &cgi.Handler{Path: testenv.Program(t, "git"), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(bare), "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if r.down.Load() {
			http.Error(w, "down", http.StatusBadGateway)
			return
		}
		body, _ := io.ReadAll(request.Body)
		request.Body, request.ContentLength, request.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		if request.Method == http.MethodPost {
			w = counting{w, &r.sent}
		}
		backend.ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)
	r.address = server.URL + "/app"
	return r
}

type counting struct {
	http.ResponseWriter
	count *atomic.Int64
}

func (c counting) Write(data []byte) (int, error) {
	c.count.Add(int64(len(data)))
	return c.ResponseWriter.Write(data)
}

// push commits files, given as names and contents in turn.
func (r *monorepo) push(branch string, files ...string) {
	for i := 0; i < len(files); i += 2 {
		testenv.WriteFile(r, filepath.Join(r.checkout, files[i]), files[i+1])
	}
	run(r.T, r.checkout, "add", ".")
	run(r.T, r.checkout, "commit", "--allow-empty", "-m", "Change")
	run(r.T, r.checkout, "push", "--force", "origin", "HEAD:refs/heads/"+branch)
}

func (r *monorepo) clone(at registry.Location) *git.Clone {
	r.Helper()
	r.sent.Store(0)
	remote, err := git.NewRemote(r.Machine, r.address)
	testenv.Must(r, err)
	c, err := remote.Clone(r.Context(), "", at, "registry")
	testenv.Must(r, err)
	return c
}

// night reads one file in a new clone, and says how much that fetched.
func (r *monorepo) night(name, end string) int64 {
	r.Helper()
	c := r.clone(registry.Location{})
	defer c.Close()
	data, err := c.ReadFile(c.Commit, name)
	if err != nil || !strings.HasSuffix(string(data), end) {
		r.Fatalf("%s has %d bytes, which do not end as they should: %v", name, len(data), err)
	}
	return r.sent.Load()
}

func TestNothingIsFetchedTwice(t *testing.T) {
	onBothServers(t, func(r *monorepo, filters bool) {
		if first := r.night("registry/list", "first"); filters && first > other/2 {
			r.Errorf("the first night fetched %d bytes", first)
		}
		if quiet := r.night("registry/list", "first"); quiet != 0 {
			r.Errorf("a quiet night fetched %d bytes", quiet)
		}
		r.push("main", "registry/list", noise(3, 3000)+"second")
		r.push("main", "src/a", noise(2, other/4)+"more", "video", noise(1, other)+"more")
		if changed := r.night("registry/list", "second"); changed > little {
			r.Errorf("two small changes fetched %d bytes", changed)
		}

		r.push("proposal", "registry/list", "proposed")
		for night, most := range []int64{little, 0} {
			c := r.clone(registry.Location{})
			tip, err := c.Fetch(r.Context(), "refs/heads/proposal")
			testenv.Must(r, err)
			data, err := c.ReadFile(tip, "registry/list")
			testenv.Must(r, err)
			descends, err := c.Descends(r.Context(), tip.Hash)
			c.Close()
			if string(data) != "proposed" || descends || err != nil || r.sent.Load() > most {
				r.Errorf("on night %d, a branch has %.20q and fetched %d bytes; merged: %t, error %v", night, data, r.sent.Load(), descends, err)
			}
		}
		cached, _ := filepath.Glob(r.State("cache", "git", "*"))
		if info, err := os.Stat(cached[0]); err != nil || info.Size() > little {
			r.Errorf("the cache is %v, error %v", info, err)
		}
	})
}

func TestWhatWasLeftOutIsFetchedWhenItIsRead(t *testing.T) {
	onBothServers(t, func(r *monorepo, _ bool) {
		r.night("registry/list", "first")
		// The remote takes these for ours: one whole, and the other as the base of a delta.
		r.push("main", "registry/copy", noise(2, other/4))
		r.night("registry/copy", noise(2, other/4))
		r.push("main", "video", noise(1, other)+"more")
		r.night("video", "more")
		r.push("main", "video", noise(1, other)+"and more")
		r.night("video", "and more")
		if quiet := r.night("video", "and more"); quiet != 0 {
			r.Errorf("a quiet night fetched %d bytes", quiet)
		}

		c := r.clone(registry.Location{})
		defer c.Close()
		r.down.Store(true)
		_, err := c.ReadFile(c.Commit, "src/a")
		r.down.Store(false)
		_, isTransfer := errors.AsType[git.TransferError](c.Err())
		if err == nil || errors.Is(err, os.ErrNotExist) || !isTransfer || c.Push(r.Context(), "other", c.Commit.Hash) == nil {
			r.Errorf("with the remote down, a read gave %v, and the clone %v", err, c.Err())
		}
	})
}

func TestACheckoutSparesTheFetch(t *testing.T) {
	onBothServers(t, func(r *monorepo, _ bool) {
		at := registry.OfProject(r.Machine, r.Abs("~/ci"))
		run(r.T, r.Home, "clone", "--depth", "1", "file://"+r.Abs("~/served/app"), "ci")
		for _, most := range []int64{0, little} {
			c := r.clone(at)
			files, err := c.Files(c.Commit, ".", func(name string) bool { return name == "registry/list" })
			c.Close()
			if err != nil || len(files) != 1 || r.sent.Load() > most {
				r.Errorf("%d files took %d bytes, error %v", len(files), r.sent.Load(), err)
			}
			r.push("main", "registry/list", noise(3, 3000)+"second")
		}
	})
}

func TestADamagedCacheAndARewrittenBranchCostOnlyAFetch(t *testing.T) {
	onBothServers(t, func(r *monorepo, _ bool) {
		r.night("registry/list", "first")
		cached, _ := filepath.Glob(r.State("cache", "git", "*"))
		whole, err := os.ReadFile(cached[0])
		testenv.Must(r, err)
		for _, damaged := range []string{"", string(whole[:len(whole)/2]), string(whole[:100]) + noise(4, len(whole)-100)} {
			testenv.WriteFile(r, cached[0], damaged)
			r.night("registry/list", "first")
		}
		r.push("main", "registry/list", "second")
		r.night("registry/list", "second")
		run(r.T, r.checkout, "push", "--force", "origin", "HEAD~:main")
		run(r.T, r.Abs("~/served/app"), "gc", "--quiet", "--prune=now")
		r.night("registry/list", "first")
	})
}
