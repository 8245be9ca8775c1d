package description

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func addEditedBodies(f *testing.F) {
	page, _ := Body{}.With(Page{Dir: "registry", Dropped: []string{"ab12"}})
	dashboard, _ := DashboardBody{}.With(Dashboard{Dir: "registry"}, time.Time{})
	for _, text := range []string{
		page + " <!-- doorman:memo cut", "<!-- doorman\x86 -->",
		page, dashboard, "Mine.\r\n\r\n" + page + "\r\n- [ ] wiki",
		"- [x] wiki <!-- doorman:row ab12 -->\n* [] maps <!-- doorman:out cd34 -->\n- [X] notes <!-- doorman:ask ef56 -->\n" + dashboard,
		`<!-- doorman:memo {"dropped": ["ab"], "failures": {"x": 1}, "ticks": {"ef56": {"by": "a"}}} -->`,
	} {
		f.Add(text)
	}
}

// FuzzBody demands that a body settles after one edit, whatever people have done to it, and keeps its memo.
func FuzzBody(f *testing.F) {
	addEditedBodies(f)
	page := Page{Dir: "registry", Dropped: []string{"ab12"}}
	f.Fuzz(func(t *testing.T, text string) {
		edited, _ := Parse(text).With(page)
		body := Parse(edited)
		if len(edited) > maxBody || !slices.Equal(body.Memo.Dropped, page.Dropped) || body.Memo.Registry != page.Dir {
			t.Fatalf("the memo reads as %+v in\n%s", body.Memo, edited)
		}
		if again, changed := body.With(page); changed {
			t.Errorf("a second edit makes\n%s\nof\n%s", again, edited)
		}
	})
}

// FuzzDashboard demands the same of the issue, and that no tick on its page outlasts the edit that has dealt with it.
func FuzzDashboard(f *testing.F) {
	addEditedBodies(f)
	dashboard, now := Dashboard{Dir: "registry"}, time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		read := ParseDashboard(text)
		read.Ticks("somebody")
		edited, _ := read.With(dashboard, now)
		body := ParseDashboard(edited)
		isTicked := ParseDashboard(body.body.page).Ticked()
		if len(edited) > maxBody || !body.memo.Written.Equal(now) || !strings.Contains(edited, DashboardMark("registry")) || isTicked {
			t.Fatalf("the memo reads as %+v, and the ticks as %v, in\n%s", body.memo, body.Ticks(""), edited)
		}
		if again, news := body.With(dashboard, now); news {
			t.Errorf("a second edit makes\n%s\nof\n%s", again, edited)
		}
	})
}
