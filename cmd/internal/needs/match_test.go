package needs

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/doorman/doorman/internal/test/testenv"
)

func asked(text string) string {
	var tally Tally
	tally.count(text, "s")
	var ids []string
	for i, demand := range tally.demands {
		if demand.Hits > 0 {
			ids = append(ids, capabilities[i].id)
		}
	}
	return strings.Join(ids, " ")
}

func TestFalseMatches(t *testing.T) {
	for _, text := range []string{
		"leave 40px of slack under the header",
		"the parser has no real notion of scope; a notion I like",
		"give the table striped rows, like a pinstripe",
		"the price is wrong in the printout",
		"set STRIPE_KEY and my_github_token",
		"la sentryé du château",
		"ignore .github and (.vercel) in the build",
		".wrangler is a cache",
		"edit github/workflows and supabase\\migrations",
		"no playwright here",
		"do not use Playwright",
		"never ever use puppeteer",
		"avoid the heavy postgres",
		"we are avoiding stripe",
		"build it without sentry",
		"use files instead of a hosted postgres",
		"a plain form rather than stripe",
		"please don't use figma",
		"search the codebase for the logs, the docs and the design",
	} {
		if got := asked(text); got != "" {
			t.Errorf("%q counts as %s", text, got)
		}
	}
}

func TestTrueMatches(t *testing.T) {
	for text, want := range map[string]string{
		"check this page in a real browser":           "browser-automation",
		"tell the team on Slack":                      "comms",
		"POST TO SLACK when done":                     "comms",
		"the plan is in Notion":                       "knowledge-base",
		"call api.github.com for it":                  "code-host",
		"review the PR":                               "code-host",
		"open a pull\n  request":                      "code-host",
		"no, use playwright":                          "browser-automation",
		"it is not working. Check sentry":             "observability",
		"not sure why the nightly postgres dump died": "database",
		"skip .github but open a github issue":        "code-host",
		"stripe instead of postgres":                  "payments",
		"用github部署到vercel":                            "code-host cloud-deploy",
	} {
		if got := asked(text); got != want {
			t.Errorf("%q counts as %q, want %q", text, got, want)
		}
	}
}

func TestEveryTermMatchesAndIsDocumented(t *testing.T) {
	docs, err := os.ReadFile(testenv.Repo("docs", "needs.md"))
	if err != nil {
		t.Fatal(err)
	}
	for i, c := range capabilities {
		row := "| `" + c.id + "` | " + strings.Join(c.promptTerms, ", ") + " | " + strings.Join(c.candidateTerms, ", ") + " |"
		if !strings.Contains(string(docs), row) {
			t.Errorf("docs/needs.md lacks the row\n%s", row)
		}
		for _, text := range c.promptTerms {
			if !slices.Contains(strings.Fields(asked("try "+text+" now")), c.id) {
				t.Errorf("%q does not ask for %s", text, c.id)
			}
		}
		for _, text := range c.candidateTerms {
			if (Offer{Name: "acme-" + text}).claims()[i] == "" {
				t.Errorf("%q does not offer %s", text, c.id)
			}
		}
	}
}

func TestExcerptsAreRedactedBeforeTheyAreCut(t *testing.T) {
	const body = "Zq8Lm3Xv9Kp2Wd7Rt5Yb1Nc6Hs4Jf0GaUe3T"
	for _, secret := range []string{"gh" + "p_" + body, "API_KEY=" + body, "https://bot:" + body + "@db.example/x", "Bearer " + body} {
		for pad := range 100 {
			filler := strings.Repeat("é", pad)
			for _, text := range []string{secret + " " + filler + " use stripe " + filler, filler + " use stripe " + filler + " " + secret} {
				var tally Tally
				tally.count(text, "s")
				got := Assess(&tally, Supply{})[0].Examples[0]
				if strings.Contains(got, body[:4]) || strings.Contains(got, body[len(body)-4:]) ||
					!strings.Contains(got, "stripe") || len([]rune(got)) > excerptLength || strings.ContainsRune(got, '\uFFFD') {
					t.Fatalf("excerpt %q", got)
				}
			}
		}
	}
}

func TestCredentialsNamedInProse(t *testing.T) {
	for text, want := range map[string]string{
		"the password is hunter, thanks": "the password is [redacted] thanks",
		"log in with password hunter2":   "log in with password [redacted]",
		"run it with --token abc now":    "run it with --token [redacted] now",
		"fix the password\n reset page":  "fix the password reset page",
	} {
		if got := excerpt(text, term{}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
