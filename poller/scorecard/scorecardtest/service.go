// Package scorecardtest is a scorecard service on loopback, with the real one's
// traps: the owner's list never shows a hard fail and never follows a new
// audit, the feed stops at its limit, and URLs match as exact strings.
package scorecardtest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
)

type object = map[string]any

// Service is a running scorecard. Its methods are safe to call while it serves.
type Service struct {
	*httptest.Server

	mu       sync.Mutex
	audits   []object
	byID     map[string]object
	newest   map[string]object
	lists    map[string][]object
	broken   http.Handler
	requests []string
}

// Start returns a service with no audits, whose one list is the same for every owner.
func Start() *Service {
	s := &Service{byID: map[string]object{}, newest: map[string]object{}, lists: map[string][]object{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /allowlist/{owner}", s.serveList)
	routes.HandleFunc("GET /feed", s.serveFeed)
	routes.HandleFunc("GET /grade", s.serveNewest)
	routes.HandleFunc("GET /grade/{id}", s.serveAudit)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requests = append(s.requests, r.Method+" "+r.RequestURI)
		if s.broken != nil {
			s.broken.ServeHTTP(w, r)
		} else {
			routes.ServeHTTP(w, r)
		}
	}))
	return s
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// Audit completes an audit of a URL and returns its id. An empty grade leaves it queued.
func (s *Service) Audit(url, grade, hardFail string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := fmt.Sprintf("00000000-0000-4000-8000-%012d", len(s.byID)+1)
	at := time.Date(2027, 1, 1, 0, 0, len(s.byID), 0, time.UTC).Format("2006-01-02T15:04:05.000Z")
	score := map[string]any{"A": 91.5, "B": 74.5, "C": 55, "F": 30}[grade]
	audit := object{
		"audit_id": id, "server_url": url, "server_name": nil, "status": "queued", "grade": orNull(grade), "score": score,
		"layers":    object{"static_pct": score, "behavioral_pct": score, "guidance_pct": nil},
		"hard_fail": orNull(hardFail), "model": "model-1", "mcpscore_version": "1.11.0", "evidence_sha256": nil,
		"anchor_tx": nil, "report_md": nil, "recipe_md": nil, "grade_json": nil, "error": nil, "created_at": at, "completed_at": nil,
	}
	s.byID[id] = audit
	if grade != "" {
		audit["status"] = "complete"
		audit["completed_at"] = at
		s.audits = append(s.audits, audit)
		s.newest[url] = audit
	}
	return id
}

// Amend sets one field of an audit.
func (s *Service) Amend(id, field string, value any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byID[id][field] = value
}

// List adds a row to the owner's "allow" or "deny" list. Empty values are null.
func (s *Service) List(list, url, grade, auditID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lists[list] = append(s.lists[list], object{
		"server_url": orNull(url), "grade": orNull(grade), "score": s.byID[auditID]["score"], "model": nil,
		"audit_id": orNull(auditID), "evidence_sha256": nil, "note": nil, "updated_at": "2027-01-01T00:00:00.000Z",
	})
}

// Allow audits a URL and puts it on the owner's allow list.
func (s *Service) Allow(url, grade string) { s.List("allow", url, grade, s.Audit(url, grade, "")) }

// Unlist takes a URL off both lists.
func (s *Service) Unlist(url string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for list, rows := range s.lists {
		s.lists[list] = slices.DeleteFunc(rows, func(row object) bool { return row["server_url"] == url })
	}
}

// Break answers every request with one status and body; status 0 mends the service.
func (s *Service) Break(status int, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.broken = nil
	if status != 0 {
		s.broken = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = w.Write([]byte(body))
		})
	}
}

// Requests returns the method and target of every request so far.
func (s *Service) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, body)
}

func (s *Service) serveList(w http.ResponseWriter, r *http.Request) {
	allow, deny := s.lists["allow"], s.lists["deny"]
	reply(w, http.StatusOK, object{"owner": r.PathValue("owner"), "count": len(allow), "allow": allow, "deny": deny})
}

func (s *Service) serveFeed(w http.ResponseWriter, r *http.Request) {
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	if limit <= 0 {
		limit = 50
	}
	var rows []object
	for _, audit := range slices.Backward(s.audits) {
		url, _ := audit["server_url"].(string)
		if len(rows) < min(limit, 200) && s.newest[url]["audit_id"] == audit["audit_id"] {
			row := object{"graded_at": audit["completed_at"], "self_graded": false, "is_fixture": false}
			for _, field := range []string{"server_url", "server_name", "audit_id", "grade", "score", "layers", "hard_fail", "model"} {
				row[field] = audit[field]
			}
			rows = append(rows, row)
		}
	}
	reply(w, http.StatusOK, object{"count": len(rows), "candidates": rows})
}

func (s *Service) serveNewest(w http.ResponseWriter, r *http.Request) {
	url := r.FormValue("server")
	if audit := s.newest[url]; audit != nil {
		reply(w, http.StatusOK, struct {
			Graded bool   `json:"graded"`
			Audit  object `json:",embed"`
		}{true, audit})
		return
	}
	reply(w, http.StatusNotFound, object{"server_url": url, "graded": false, "reason": "never graded"})
}

func (s *Service) serveAudit(w http.ResponseWriter, r *http.Request) {
	if audit := s.byID[r.PathValue("id")]; audit != nil {
		reply(w, http.StatusOK, audit)
		return
	}
	reply(w, http.StatusNotFound, object{"error": "no such audit"})
}
