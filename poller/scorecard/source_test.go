package scorecard_test

import (
	"strings"
	"testing"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller"
	"github.com/doorman/doorman/poller/scorecard"
	"github.com/doorman/doorman/poller/scorecard/scorecardtest"
)

const wiki = "https://wiki.example/mcp"

func TestAPassNeedsEveryRecordToAgree(t *testing.T) {
	type service = *scorecardtest.Service
	for want, arrange := range map[string]func(service){
		"B":              func(s service) { s.Allow(wiki, "A"); s.Audit(wiki, "B", "") },
		"C":              func(s service) { s.Audit(wiki, "A", ""); s.Audit(wiki+"/", "C", "") },
		"F newest":       func(s service) { s.Allow(wiki, "A"); s.Audit(wiki, "F", "newest") },
		"F cited":        func(s service) { s.List("allow", wiki, "A", s.Audit(wiki, "F", "cited")); s.Audit(wiki, "A", "") },
		"F despite an A": func(s service) { s.Audit(wiki, "A", "despite an A") },
		"F spelling":     func(s service) { s.Allow(wiki, "A"); s.Audit("https://WIKI.example/mcp", "F", "spelling") },
		"F no reason":    func(s service) { s.Amend(s.Audit(wiki, "A", ""), "hard_fail", true) },
		"F beyond the feed": func(s service) {
			s.Audit(wiki, "F", "beyond the feed")
			for i := range 250 {
				s.Audit("https://other.example/"+strings.Repeat("x", i), "A", "")
			}
		},
		"A":               func(s service) { s.Allow(wiki, "A"); s.Audit(wiki+"?mode=evil", "F", "a stranger's query") },
		"has no grade":    func(service) {},
		"does not exist":  func(s service) { s.Audit(wiki, "A", ""); s.List("allow", wiki, "A", "missing") },
		"cites no audit":  func(s service) { s.Audit(wiki, "A", ""); s.List("allow", wiki, "A", "") },
		"is not complete": func(s service) { s.Audit(wiki, "A", ""); s.List("allow", wiki, "A", s.Audit(wiki, "", "")) },
		"of another server": func(s service) {
			s.Audit(wiki, "A", "")
			s.List("allow", wiki, "A", s.Audit("https://x.example", "A", ""))
		},
		"the unknown grade":  func(s service) { s.List("allow", wiki, "A+", s.Audit(wiki, "A", "")) },
		"has no known grade": func(s service) { s.Audit(wiki, "D", "") },
		"skipped most checks": func(s service) {
			s.Amend(s.Audit(wiki, "A", ""), "grade_json", map[string]any{"static_partial": map[string]any{"reason": "login"}})
		},
	} {
		s := scorecardtest.Start()
		arrange(s)
		client, _ := scorecard.NewClient(s.URL)
		id, _ := identity.FromURL(wiki)
		grades, err := scorecard.Source{Client: client, Owner: "acme"}.Grades(t.Context(), []poller.Target{{Identity: id, URLs: []string{wiki + "/"}}})
		s.Close()
		if err != nil || len(grades) != 1 {
			t.Fatalf("%s: %v, %v", want, grades, err)
		}
		g := grades[0]
		if graded := strings.ToLower(want) != want; graded && !strings.HasPrefix(string(g.Band)+" "+string(g.HardFail), want) ||
			!graded && (g.Band != "" || !strings.Contains(g.Ungraded, want)) {
			t.Errorf("want %q, got %+v", want, g)
		}
	}
}

func TestAModelThatNeverRanIsNotNamed(t *testing.T) {
	s := scorecardtest.Start()
	defer s.Close()
	audit := s.Audit(wiki, "A", "")
	s.List("allow", wiki, "A", audit)
	s.Amend(audit, "layers", map[string]any{"static_pct": 90})
	client, _ := scorecard.NewClient(s.URL)
	if grades, err := (scorecard.Source{Client: client, Owner: "acme"}).Grades(t.Context(), nil); err != nil || grades[0].Model != "" {
		t.Errorf("got %+v, %v", grades, err)
	}
}
