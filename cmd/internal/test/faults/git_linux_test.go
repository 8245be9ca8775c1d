package faults

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	neturl "net/url"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/doorman/doorman/diffs/github/githubtest"
	"github.com/doorman/doorman/internal/test/testenv"
)

func (h home) git(dir string, args ...string) string {
	h.t.Helper()
	out, err := githubtest.Git(dir, args...)
	if err != nil {
		h.t.Fatal(err)
	}
	return out
}

// repository is a project with a committed registry, and grades that call for both proposals.
func (d doorman) repository(t *testing.T) home {
	testenv.Program(t, "git")
	h := d.home(t, files{"app/.mcp.json": configOf(servers...), grades: gradesOf(passing("wiki", "get_old"), failing("mail"))})
	h.Cwd = h.path("app")
	h.git(h.Cwd, "init", "--template=", "-b", "main")
	h.must("init")
	h.git(h.Cwd, "add", ".")
	h.git(h.Cwd, "commit", "-m", "Start")
	return h
}

// proposals returns the lists on doorman's branches.
func (h home) proposals(dir string) string {
	h.t.Helper()
	var lists string
	for branch := range strings.FieldsSeq(h.git(dir, "for-each-ref", "--format=%(refname)", "refs/heads/doorman")) {
		lists += branch + h.git(dir, "show", branch+":registry/allowlist.json", branch+":registry/denylist.json")
	}
	return instant.ReplaceAllString(lists, "")
}

func (d doorman) killedCommits(t *testing.T) { d.repository(t).interruptCommits(kill) }

func (d doorman) refusedCommits(t *testing.T) { d.repository(t).interruptCommits(diskFull) }

// interruptCommits stops a poll that moves one branch and deletes the other.
func (h home) interruptCommits(fault string) {
	commit := h.poll("--commit")
	h.must(commit...)
	h.git(h.Cwd, "pack-refs", "--all")
	h.write(files{grades: gradesOf(failing("wiki"), failing("mail"))})
	before := h.read("app")
	points := h.points("write,renameat", commit...)
	want, stopped := h.proposals(h.Cwd), 0
	for _, p := range points {
		h.restore("app", before)
		r := h.at(p, fault).run(commit...)
		if r.code != 0 {
			stopped++
		}
		// The write that fails may also be that of the error, or one by which the runtime wakes itself.
		if r.code > 0 && r.stderr != "" && !strings.Contains(r.stderr, "netpollBreak") && (r.code != 3 || !strings.Contains(r.stderr, "no space left")) {
			h.t.Errorf("at %v: %v", p, r)
		}
		if _, err := githubtest.Git(h.Cwd, "fsck", "--strict"); err != nil {
			h.t.Fatalf("at %v: %v", p, err)
		}
		if h.must(commit...); h.proposals(h.Cwd) != want {
			h.t.Errorf("stopped at %v and run again, it proposes\n%s", p, h.proposals(h.Cwd))
		}
		for name, text := range h.read("app") {
			if strings.HasSuffix(name, ".tmp") || !strings.HasPrefix(name, "app/.git/") && text != before[name] {
				h.t.Errorf("stopped at %v and run again, it left %s", p, name)
			}
		}
	}
	if stopped == 0 {
		h.t.Errorf("none of %d runs was stopped", len(points))
	}
}

// cutter is a proxy that drops the connection of each push after passing on a share of it.
type cutter struct {
	*httputil.ReverseProxy
	// percent is that share. At 100 only the reply is lost, and 0 cuts nothing.
	percent atomic.Int64
}

func (c *cutter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	percent := c.percent.Load()
	if percent == 0 || r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/git-receive-pack") {
		c.ReverseProxy.ServeHTTP(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	r.ContentLength, r.TransferEncoding = int64(len(body))*percent/100, nil
	r.Body = io.NopCloser(bytes.NewReader(body[:r.ContentLength]))
	c.ReverseProxy.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

func (d doorman) cutPushes(t *testing.T) {
	for _, how := range [][]string{{"--commit", "--push"}, {"--pr"}} {
		h := d.repository(t)
		_ = os.Mkdir(h.path("forge"), 0o755)
		forge, err := githubtest.Start(h.path("forge"))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(forge.Close)
		target, _ := neturl.Parse(forge.URL)
		cut := &cutter{ReverseProxy: httputil.NewSingleHostReverseProxy(target)}
		proxy := httptest.NewServer(cut)
		t.Cleanup(proxy.Close)
		h.git(h.Cwd, "push", forge.Dir, "main")
		h.git(h.Cwd, "remote", "add", "origin", strings.Replace(proxy.URL, "//", "//doorman:"+githubtest.Token+"@", 1)+"/"+githubtest.Repository+".git")
		h.env = []string{"GITHUB_TOKEN=" + githubtest.Token, "GITHUB_REPOSITORY=" + githubtest.Repository, "GITHUB_API_URL=" + proxy.URL + "/api/v3"}

		for _, percent := range []int64{5, 50, 99} {
			cut.percent.Store(percent)
			r := h.run(h.poll(how...)...)
			if r.code != 3 || !strings.Contains(r.stderr, "cannot push doorman/revoke") || strings.Contains(r.stdout, "Pushed") || strings.Contains(r.stdout+r.stderr, githubtest.Token) {
				t.Errorf("%s cut at %d%%: %v", how, percent, r)
			}
			if h.git(forge.Dir, "fsck", "--strict"); h.proposals(forge.Dir) != "" || len(forge.Pulls()) > 0 {
				t.Errorf("%s cut at %d%% left a proposal", how, percent)
			}
		}
		cut.percent.Store(100)
		h.must(h.poll(how...)...)
		cut.percent.Store(0)
		again, proposed := h.must(h.poll(how...)...), h.proposals(forge.Dir)
		if strings.Contains(again.stdout, "Pushed") || !strings.Contains(proposed, strconv.Quote("wiki")) || !strings.Contains(proposed, "poisoned") ||
			how[0] == "--pr" && len(forge.Pulls()) != 2 {
			t.Errorf("%s after a lost reply: %v\n%s", how, again, proposed)
		}
	}
}
