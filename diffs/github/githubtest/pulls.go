package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	rest "github.com/google/go-github/v62/github"
)

// Pull is a pull request. Fork is the repository of its branch, if that is another.
type Pull struct {
	Number                     int
	Branch, Fork, Commit, Base string
	Title, Body                string
	Closed, Merged             bool
	Comments                   []string
}

// Status is a commit status.
type Status struct {
	State       string `json:"state"`
	Context     string `json:"context"`
	Description string `json:"description"`
}

// pageSize is smaller than any client asks for, so that each has to follow the links.
const pageSize = 3

const maxBody = 65536

func (s *Server) routes() http.Handler {
	const repo = " /api/v3/repos/" + Repository
	routes := http.NewServeMux()
	routes.HandleFunc("GET"+repo+"/pulls", s.list)
	routes.HandleFunc("POST"+repo+"/pulls", s.create)
	routes.HandleFunc("PATCH"+repo+"/pulls/{number}", withRequest(s, s.edit))
	routes.HandleFunc("POST"+repo+"/issues/{number}/comments", withRequest(s, func(w http.ResponseWriter, p *Pull, in request) {
		p.Comments = append(p.Comments, in.Body)
		reply(w, http.StatusCreated, in)
	}))
	routes.HandleFunc("GET"+repo+"/commits/{commit}/statuses", func(w http.ResponseWriter, r *http.Request) {
		reply(w, http.StatusOK, s.statuses[r.PathValue("commit")])
	})
	routes.HandleFunc("POST"+repo+"/statuses/{commit}", func(w http.ResponseWriter, r *http.Request) {
		var status Status
		if json.UnmarshalRead(r.Body, &status) != nil || utf8.RuneCountInString(status.Description) > 140 {
			invalid(w, "description is too long (maximum is 140 characters)")
			return
		}
		s.statuses[r.PathValue("commit")] = slices.Insert(s.statuses[r.PathValue("commit")], 0, status)
		reply(w, http.StatusCreated, status)
	})
	routes.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { refuse(w, http.StatusNotFound, "Not Found") })
	return routes
}

type request struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	State string `json:"state"`
	Head  string `json:"head"`
	Base  string `json:"base"`
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, body)
}

func refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, map[string]string{"message": message})
}

func invalid(w http.ResponseWriter, message string) {
	reply(w, http.StatusUnprocessableEntity, map[string]any{
		"message": "Validation Failed", "errors": []rest.Error{{Resource: "PullRequest", Code: "custom", Message: message}},
	})
}

func read(w http.ResponseWriter, r *http.Request) (in request, ok bool) {
	if json.UnmarshalRead(r.Body, &in) != nil || utf8.RuneCountInString(in.Body) > maxBody {
		invalid(w, "body is too long (maximum is 65536 characters)")
		return in, false
	}
	return in, true
}

func withRequest(s *Server, serve func(http.ResponseWriter, *Pull, request)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if number, _ := strconv.Atoi(r.PathValue("number")); number < 1 || number > len(s.pulls) {
			refuse(w, http.StatusNotFound, "Not Found")
		} else if in, ok := read(w, r); ok {
			serve(w, s.pulls[number-1], in)
		}
	}
}

// wire is a pull request as lists show it: with merged_at, and without merged.
func (s *Server) wire(p *Pull) *rest.PullRequest {
	home := &rest.Repository{FullName: rest.String(Repository)}
	pr := &rest.PullRequest{
		Number: &p.Number, Title: &p.Title, Body: &p.Body, State: rest.String("open"),
		HTMLURL: rest.String(fmt.Sprintf("%s/%s/pull/%d", s.URL, Repository, p.Number)),
		Head:    &rest.PullRequestBranch{Ref: &p.Branch, SHA: &p.Commit, Repo: home}, Base: &rest.PullRequestBranch{Ref: &p.Base, Repo: home},
	}
	if p.Fork != "" {
		pr.Head.Repo = &rest.Repository{FullName: &p.Fork}
	}
	if p.Closed {
		pr.State = rest.String("closed")
	}
	if p.Merged {
		pr.MergedAt = &rest.Timestamp{Time: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)}
	}
	return pr
}

// list ignores a head filter that names no owner, and cannot tell an owner's forks apart.
func (s *Server) list(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	owner, branch, filtered := strings.Cut(query.Get("head"), ":")
	var found []*rest.PullRequest
	for _, p := range slices.Backward(s.pulls) {
		pr := s.wire(p)
		state := cmp.Or(query.Get("state"), "open")
		inState := state == "all" || state == pr.GetState()
		fromHead := p.Branch == branch && strings.HasPrefix(pr.Head.Repo.GetFullName(), owner+"/")
		if inState && (fromHead || !filtered) {
			found = append(found, pr)
		}
	}
	page, _ := strconv.Atoi(query.Get("page"))
	page = max(page, 1)
	if page*pageSize < len(found) {
		query.Set("page", strconv.Itoa(page+1))
		w.Header().Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, s.URL, r.URL.Path, query.Encode()))
	}
	reply(w, http.StatusOK, found[min((page-1)*pageSize, len(found)):min(page*pageSize, len(found))])
}

func (s *Server) create(w http.ResponseWriter, r *http.Request) {
	in, ok := read(w, r)
	if !ok {
		return
	}
	tip := s.Tip(in.Head)
	switch {
	case tip == "":
		invalid(w, "head is invalid")
	case s.open(in.Head) != nil:
		invalid(w, "A pull request already exists for acme:"+in.Head+".")
	case tip == s.Tip(in.Base):
		invalid(w, "No commits between "+in.Base+" and "+in.Head)
	default:
		s.pulls = append(s.pulls, &Pull{Number: len(s.pulls) + 1, Branch: in.Head, Base: in.Base, Title: in.Title, Body: in.Body})
		s.follow()
		reply(w, http.StatusCreated, s.wire(s.pulls[len(s.pulls)-1]))
	}
}

func (s *Server) edit(w http.ResponseWriter, p *Pull, in request) {
	if in.State == "open" && p.Closed && s.Tip(p.Branch) != p.Commit {
		invalid(w, "state cannot be changed. The branch was force-pushed or recreated.")
		return
	}
	if in.Title != "" {
		p.Title = in.Title
	}
	if in.Body != "" {
		p.Body = in.Body
	}
	if in.State != "" {
		p.Closed = in.State == "closed"
	}
	reply(w, http.StatusOK, s.wire(p))
}

func (s *Server) open(branch string) *Pull {
	for _, p := range s.pulls {
		if !p.Closed && p.Branch == branch && p.Fork == "" {
			return p
		}
	}
	return nil
}

// follow keeps open pull requests at their branches' tips, and closes those whose branch is gone.
func (s *Server) follow() {
	for _, p := range s.pulls {
		if p.Closed || p.Fork != "" {
			continue
		}
		if tip := s.Tip(p.Branch); tip == "" {
			p.Closed = true
		} else if tip != p.Commit {
			p.Commit = tip
			_, _ = Git(s.Dir, "update-ref", fmt.Sprintf("refs/pull/%d/head", p.Number), tip)
		}
	}
}

// Pulls returns every pull request, oldest first.
func (s *Server) Pulls() []Pull {
	s.mu.Lock()
	defer s.mu.Unlock()
	pulls := make([]Pull, len(s.pulls))
	for i, p := range s.pulls {
		pulls[i] = *p
	}
	return pulls
}

// Open is a person opening a pull request.
func (s *Server) Open(p Pull) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p.Number = len(s.pulls) + 1
	s.pulls = append(s.pulls, &p)
	s.follow()
}

// Reject is a person closing a pull request unmerged.
func (s *Server) Reject(number int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pulls[number-1].Closed = true
}

// Rewrite is a person editing a body in a browser, which saves it with CRLF.
func (s *Server) Rewrite(number int, edit func(body string) string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.pulls[number-1]
	p.Body = strings.ReplaceAll(edit(strings.ReplaceAll(p.Body, "\r\n", "\n")), "\n", "\r\n")
}

// Tick sets the checkbox on the row of a server.
func (s *Server) Tick(number int, name string, ticked bool) {
	box := "- [ ]"
	if ticked {
		box = "- [x]"
	}
	s.Rewrite(number, func(body string) string {
		lines := strings.Split(body, "\n")
		for i, line := range lines {
			if strings.HasPrefix(line, "- [") && strings.HasPrefix(strings.TrimLeft(line[len("- [x] "):], "*`"), name) {
				lines[i] = box + line[len(box):]
			}
		}
		return strings.Join(lines, "\n")
	})
}

// Merge is a person merging a pull request, and leaving its branch. It fails on a conflict.
func (s *Server) Merge(number int, squash bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.pulls[number-1]
	if p.Closed {
		return fmt.Errorf("pull request %d is closed", number)
	}
	tree, err := Git(s.Dir, "merge-tree", "--write-tree", p.Base, p.Commit)
	if err != nil {
		return err
	}
	args := []string{"commit-tree", tree, "-m", p.Title, "-p", p.Base}
	if !squash {
		args = append(args, "-p", p.Commit)
	}
	commit, err := Git(s.Dir, args...)
	if err != nil {
		return err
	}
	if _, err := Git(s.Dir, "update-ref", "refs/heads/"+p.Base, commit); err != nil {
		return err
	}
	p.Closed = true
	p.Merged = true
	return nil
}

// Statuses returns a commit's statuses, newest first.
func (s *Server) Statuses(commit string) []Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.statuses[commit])
}
