package pullrequest_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestTheAPIIsFoundAtItsAddressAsWritten(t *testing.T) {
	for _, prefix := range []string{"", "/github"} {
		tm := newTeam(t, "wiki")
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			path, ok := strings.CutPrefix(r.URL.Path, prefix+"/repos/")
			if !ok {
				http.NotFound(w, r)
				return
			}
			r.URL.Path = "/api/v3/repos/" + path
			tm.Config.Handler.ServeHTTP(w, r)
		}))
		t.Cleanup(proxy.Close)
		tm.m.Env["GITHUB_API_URL"], tm.m.Env["GITHUB_SERVER_URL"] = proxy.URL+prefix, tm.URL
		if tm.night(); len(tm.Pulls()) != 1 {
			t.Errorf("at %q, the pull requests are %v", prefix, tm.Pulls())
		}
	}
}
