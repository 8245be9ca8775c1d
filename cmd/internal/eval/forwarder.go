package eval

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"

	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/weburl"
)

// provider is a model API, by the variables that its vendor's own tools read.
type provider struct {
	// keyVariables has the usual one first.
	keyVariables     []string
	urlVariable, url string
}

func anthropic() *provider {
	return &provider{[]string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"}, "ANTHROPIC_BASE_URL", "https://api.anthropic.com"}
}

func openAI() *provider {
	return &provider{[]string{"OPENAI_API_KEY", "CODEX_API_KEY"}, "OPENAI_BASE_URL", "https://api.openai.com/v1"}
}

func google() *provider {
	return &provider{[]string{"GEMINI_API_KEY"}, "GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com"}
}

// forwarder passes an agent's requests on to its model, with the user's key in place of a stand-in.
type forwarder struct {
	api              *url.URL
	keyVariable, key string
}

func (p *provider) forwarder(m host.Machine) (*forwarder, error) {
	api, err := url.Parse(cmp.Or(m.Getenv(p.urlVariable), p.url))
	if err != nil || api.Host == "" {
		return nil, fmt.Errorf("%s is not a URL", p.urlVariable)
	}
	for _, name := range p.keyVariables {
		if key := strings.TrimSpace(m.Getenv(name)); key != "" {
			return &forwarder{api: api, keyVariable: name, key: key}, nil
		}
	}
	return nil, fmt.Errorf("there is no key for the model: set %s; a scratch home has none of your agent's logins", strings.Join(p.keyVariables, " or "))
}

// handler serves one run. It stops the run where the agent would retry for minutes in vain.
func (f *forwarder) handler(standIn string, stop func(error)) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(f.api)
			for _, name := range []string{"Authorization", "X-Api-Key", "X-Goog-Api-Key"} {
				if value := r.Out.Header.Get(name); strings.Contains(value, standIn) {
					r.Out.Header.Set(name, strings.Replace(value, standIn, f.key, 1))
				}
			}
		},
		ModifyResponse: func(r *http.Response) error {
			if r.StatusCode == http.StatusUnauthorized && r.Request.Method == http.MethodPost {
				stop(fmt.Errorf("%s refused the key in %s", f.api.Host, f.keyVariable))
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if r.Context().Err() == nil {
				stop(fmt.Errorf("cannot reach the model at %s: %w", f.api.Host, weburl.Cause(err)))
			}
			w.WriteHeader(http.StatusBadGateway)
		},
		ErrorLog: log.New(io.Discard, "", 0),
	}
}
