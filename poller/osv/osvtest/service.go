// Package osvtest plays OSV, an npm registry and a Python index on loopback.
package osvtest

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
)

// Advisory is one record of the database.
type Advisory struct {
	ID, Package string
	// Versions are the ones that it affects; none means all.
	Versions []string
	// Fields are added to the record as they are.
	Fields map[string]any
}

// Service is OSV under /osv, npm under /npm, and PyPI under /pypi with its index at /pypi/simple.
// /mirror is the same index in HTML, without a JSON API. OSV gives two advisories a page,
// and refuses a batch that asks about the version "bad".
type Service struct {
	*httptest.Server
	mu         sync.Mutex
	advisories map[string]Advisory
	packages   map[string][]string
	broken     map[string]int
	sent       []string
}

// Start returns a service that knows no package.
func Start() *Service {
	s := &Service{advisories: map[string]Advisory{}, packages: map[string][]string{}, broken: map[string]int{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /osv/v1/querybatch", s.queryBatch)
	mux.HandleFunc("GET /osv/v1/vulns/{id}", s.record)
	mux.HandleFunc("GET /npm/{name}", s.known(npm))
	mux.HandleFunc("GET /pypi/pypi/{name}/json", s.known(pypi))
	mux.HandleFunc("GET /pypi/simple/{name}/", s.known(simple))
	mux.HandleFunc("GET /mirror/{name}/", s.known(mirror))
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.sent = append(s.sent, strings.TrimSpace(r.URL.Path+" "+r.Header.Get("Authorization")))
		for prefix, status := range s.broken {
			if status != 0 && strings.HasPrefix(r.URL.Path, prefix) {
				w.Header().Set("Retry-After", "0")
				w.WriteHeader(status)
				return
			}
		}
		mux.ServeHTTP(w, r)
	}))
	return s
}

// Publish sets a package's versions. The first is the latest; one may be
// written TAG=VERSION, or end in ! if it is deprecated or yanked.
func (s *Service) Publish(name string, versions ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.packages[name] = versions
}

// Advise adds an advisory, or replaces the one of its id.
func (s *Service) Advise(a Advisory) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.advisories[a.ID] = a
}

// Break makes the paths with a prefix answer with a status. Status 0 mends them.
func (s *Service) Break(prefix string, status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.broken[prefix] = status
}

// Sent returns, a line each, the paths and the queries that came since it was last called.
func (s *Service) Sent() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	sent := strings.Join(s.sent, "\n") + "\n"
	s.sent = nil
	return sent
}

type object = map[string]any

func (s *Service) queryBatch(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Queries []struct {
			Package map[string]string `json:"package"`
			Version string            `json:"version"`
			Token   string            `json:"page_token"`
		} `json:"queries"`
	}
	refused := json.UnmarshalRead(r.Body, &body) != nil || len(body.Queries) > 1000
	var results []object
	for _, q := range body.Queries {
		ecosystem := q.Package["ecosystem"]
		s.sent = append(s.sent, fmt.Sprintf("query %s %s %s", ecosystem, q.Package["name"], q.Version))
		refused = refused || q.Version == "bad" || ecosystem != "npm" && ecosystem != "PyPI"
		var vulns []object
		for _, id := range slices.Sorted(maps.Keys(s.advisories)) {
			if a := s.advisories[id]; a.Package == q.Package["name"] && (len(a.Versions) == 0 || slices.Contains(a.Versions, q.Version)) {
				vulns = append(vulns, object{"id": id})
			}
		}
		from, _ := strconv.Atoi(q.Token)
		result := object{}
		if len(vulns) > 0 {
			result["vulns"] = vulns[from:min(from+2, len(vulns))]
		}
		if from+2 < len(vulns) {
			result["next_page_token"] = strconv.Itoa(from + 2)
		}
		results = append(results, result)
	}
	if refused {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	_ = json.MarshalWrite(w, object{"results": results})
}

func (s *Service) record(w http.ResponseWriter, r *http.Request) {
	a := s.advisories[r.PathValue("id")]
	var affected []object
	for _, ecosystem := range []string{"npm", "PyPI"} {
		each := object{"package": object{"ecosystem": ecosystem, "name": a.Package}, "versions": a.Versions}
		if len(a.Versions) == 0 {
			each["ranges"] = []object{{"type": "SEMVER", "events": []object{{"introduced": "0"}}}}
		}
		affected = append(affected, each)
	}
	record := object{"id": a.ID, "summary": "Trouble in " + a.Package, "affected": affected}
	maps.Copy(record, a.Fields)
	_ = json.MarshalWrite(w, record)
}

type release struct {
	version, tag string
	avoided      bool
}

func (s *Service) known(page func(w http.ResponseWriter, name string, releases []release)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var releases []release
		for _, text := range s.packages[r.PathValue("name")] {
			var each release
			each.version, each.avoided = strings.CutSuffix(text, "!")
			if strings.Contains(text, "=") {
				each.tag, each.version, _ = strings.Cut(each.version, "=")
			}
			releases = append(releases, each)
		}
		if releases == nil {
			http.NotFound(w, r)
			return
		}
		page(w, r.PathValue("name"), releases)
	}
}

func npm(w http.ResponseWriter, name string, releases []release) {
	tags, versions := object{"latest": releases[0].version}, object{}
	for _, each := range releases {
		versions[each.version] = object{"deprecated": each.avoided}
		if each.tag != "" {
			tags[each.tag] = each.version
		}
	}
	_ = json.MarshalWrite(w, object{"name": name, "dist-tags": tags, "versions": versions})
}

func pypi(w http.ResponseWriter, _ string, releases []release) {
	_ = json.MarshalWrite(w, object{"info": object{"version": releases[0].version, "yanked": releases[0].avoided}})
}

func simple(w http.ResponseWriter, name string, releases []release) {
	var files []object
	for _, each := range releases {
		wheel := strings.ReplaceAll(name, "-", "_") + "-" + each.version + "-py3-none-any.whl"
		files = append(files, object{"filename": wheel, "yanked": each.avoided})
	}
	_ = json.MarshalWrite(w, object{"files": files})
}

func mirror(w http.ResponseWriter, name string, releases []release) {
	fmt.Fprint(w, `<!DOCTYPE html><html><head><meta charset=utf-8></head><body>`)
	for _, each := range releases {
		yanked := ""
		if each.avoided {
			yanked = "data-yanked"
		}
		fmt.Fprintf(w, `<a href="../files/%s-%s.tar.gz?a&b#sha256=00" data-requires-python=">=3.9,&lt;4" %s>file</a><br>`,
			name, each.version, yanked)
	}
}
