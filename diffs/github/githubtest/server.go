// Package githubtest is a GitHub on loopback: a real git http-backend, and the
// part of the REST API that doorman uses, with the real one's traps.
package githubtest

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// The one repository, and the token that opens it.
const (
	Repository = "acme/app"
	Token      = "token-for-tests"
)

// Server is a running GitHub. Its methods are safe to call while it serves.
type Server struct {
	*httptest.Server
	// Dir is the bare repository, whose default branch is main, and Origin its address.
	Dir, Origin string

	mu       sync.Mutex
	pulls    []*Pull
	statuses map[string][]Status
	writes   []string
	hooks    []*hook
}

// hook takes the next requests that match. If it writes no answer, the request goes on.
type hook struct {
	match string
	left  int
	serve func(http.ResponseWriter) (answered bool)
}

// Start serves an empty repository that it creates below dir.
func Start(dir string) (*Server, error) {
	program, err := exec.LookPath("git")
	if err != nil {
		return nil, err
	}
	s := &Server{Dir: filepath.Join(dir, Repository+".git"), statuses: map[string][]Status{}}
	if _, err := Git(dir, "init", "--bare", "--template=", "-b", "main", s.Dir); err != nil {
		return nil, err
	}
	routes := s.routes()
	backend := &cgi.Handler{
		Path:       program,
		Args:       []string{"http-backend"},
		Env:        []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=doorman", "GIT_CONFIG_NOSYSTEM=1"},
		InheritEnv: []string{"PATH"},
		Stderr:     &bytes.Buffer{},
	}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := r.Method + " " + strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/api/v3/repos/"+Repository), "/"+Repository+".git")
		if h := s.hookFor(request); h != nil && h.serve(w) {
			return
		}
		if _, password, _ := r.BasicAuth(); password != Token && r.Header.Get("Authorization") != "Bearer "+Token {
			w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
			refuse(w, http.StatusUnauthorized, "Bad credentials")
			return
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if r.Method != http.MethodGet && request != "POST /git-upload-pack" {
			s.writes = append(s.writes, request)
		}
		if strings.HasPrefix(r.URL.Path, "/api/") {
			routes.ServeHTTP(w, r)
			return
		}
		backend.ServeHTTP(w, r)
		if request == "POST /git-receive-pack" {
			s.follow()
		}
	}))
	s.Origin = s.URL + "/" + Repository + ".git"
	return s, nil
}

// Git runs git as a person with no settings of their own, and returns what it prints.
func Git(dir string, args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=Reviewer", "-c", "user.email=reviewer@example.com"}, args...)...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w\n%s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out)), nil
}

func (s *Server) hookFor(request string) *hook {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, h := range s.hooks {
		if h.left != 0 && strings.HasPrefix(request, h.match) {
			h.left--
			return h
		}
	}
	return nil
}

// Fail answers the next requests that start so, such as "POST /pulls", with an error.
// The headers are names and values in turn.
func (s *Server) Fail(match string, times, status int, message string, headers ...string) {
	s.add(&hook{match: match, left: times, serve: func(w http.ResponseWriter) bool {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		refuse(w, status, message)
		return true
	}})
}

// Before does something just before the next request that starts so is served.
func (s *Server) Before(match string, do func()) {
	s.add(&hook{match: match, left: 1, serve: func(http.ResponseWriter) bool {
		do()
		return false
	}})
}

func (s *Server) add(h *hook) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hooks = append(s.hooks, h)
}

// Writes returns the requests that could change something, since the last call.
func (s *Server) Writes() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	writes := s.writes
	s.writes = nil
	return writes
}

// Tip returns a branch's commit, or "".
func (s *Server) Tip(branch string) string {
	tip, _ := Git(s.Dir, "rev-parse", "--verify", "-q", "refs/heads/"+branch)
	return tip
}

// Commit is a person pushing a file to a branch.
func (s *Server) Commit(branch, name, text string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	from := ""
	if tip := s.Tip(branch); tip != "" {
		from = "from " + tip + "\n"
	}
	importer := exec.Command("git", "fast-import", "--quiet", "--date-format=now")
	importer.Dir = s.Dir
	importer.Stdin = strings.NewReader(fmt.Sprintf(
		"commit refs/heads/%s\ncommitter Reviewer <reviewer@example.com> now\ndata 5\nEdit\n%sM 100644 inline %s\ndata %d\n%s\n",
		branch, from, name, len(text), text))
	if out, err := importer.CombinedOutput(); err != nil {
		return fmt.Errorf("git fast-import: %w\n%s", err, out)
	}
	s.follow()
	return nil
}

// DeleteBranch is a person deleting a branch, which closes its pull request.
func (s *Server) DeleteBranch(branch string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := Git(s.Dir, "update-ref", "-d", "refs/heads/"+branch)
	s.follow()
	return err
}
