package eval

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/test/testenv"
)

func TestForwarderGivesTheKeyOnlyForTheStandIn(t *testing.T) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer real" || r.URL.Path != "/v1/responses" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer api.Close()
	ask := func(key, shown string) string {
		f, err := openAI().forwarder(host.Machine{Env: map[string]string{"OPENAI_BASE_URL": api.URL + "/v1", "CODEX_API_KEY": key}})
		testenv.Must(t, err)
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/responses", nil)
		request.Header.Set("Authorization", "Bearer "+shown)
		response := httptest.NewRecorder()
		var stopped error
		f.handler("stand-in", func(err error) { stopped = err }).ServeHTTP(response, request)
		return fmt.Sprint(response.Code, stopped)
	}
	want := func(got, part string) {
		t.Helper()
		if !strings.Contains(got, part) {
			t.Errorf("got %s, want %s", got, part)
		}
	}
	want(ask("real\n", "stand-in"), "200 <nil>")
	want(ask("real", "a guess"), "401")
	want(ask("revoked", "stand-in"), "refused the key in CODEX_API_KEY")
	api.Close()
	want(ask("real", "stand-in"), "cannot reach the model")
}
