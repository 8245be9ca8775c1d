package needs

// capability is one kind of thing that a server can do for an agent.
type capability struct {
	id, label string
	// promptTerms show the need in a prompt. One with a capital is also an ordinary word, and matches only as written.
	promptTerms []string
	// candidateTerms count only in a candidate's own text, being too common to mean anything in a prompt.
	candidateTerms []string
}

// perCapability has a value for each of the capabilities, at the same index.
type perCapability[T any] [len(capabilities)]T

var capabilities = [...]capability{
	{
		id:    "docs-lookup",
		label: "Current library documentation",
		promptTerms: []string{
			"deepwiki", "context7", "api reference", "documentation for", "read the docs",
			"check the docs", "latest docs", "official docs", "library docs",
		},
		candidateTerms: []string{"docs", "documentation", "javadocs", "devdocs"},
	},
	{
		id:    "web-search",
		label: "Web search",
		promptTerms: []string{
			"web search", "search the web", "search online", "look it up online",
			"google it", "latest news", "what is the current", "find current",
		},
		candidateTerms: []string{"search"},
	},
	{
		id:    "browser-automation",
		label: "Driving a browser",
		promptTerms: []string{
			"playwright", "puppeteer", "headless chrome", "browser automation",
			"in a real browser", "screenshot the page", "click the button",
		},
		candidateTerms: []string{"browser", "screenshot"},
	},
	{
		id:             "code-host",
		label:          "Issues and pull requests",
		promptTerms:    []string{"github", "gitlab", "github issue", "pull request", "open a pr", "merge the pr", "the pr"},
		candidateTerms: []string{"repo", "git"},
	},
	{
		id:             "database",
		label:          "Database access",
		promptTerms:    []string{"postgres", "postgresql", "supabase", "d1 database", "the database", "sql query", "run a migration"},
		candidateTerms: []string{"sql", "database", "duckdb", "sqlite"},
	},
	{
		id:    "observability",
		label: "Production errors and logs",
		promptTerms: []string{
			"sentry", "observability", "error tracking", "production logs",
			"production error", "tail the logs", "stack trace from prod",
		},
		candidateTerms: []string{"logs", "metrics", "tracing"},
	},
	{
		id:    "cloud-deploy",
		label: "Deploying",
		promptTerms: []string{
			"cloudflare", "cloudflare worker", "wrangler", "vercel",
			"netlify", "pages deploy", "deploy it", "deploy so i can",
		},
		candidateTerms: []string{"deploy", "hosting"},
	},
	{
		id:             "design-assets",
		label:          "Designs and images",
		promptTerms:    []string{"figma", "design tokens", "the mockup", "og image", "brand.md", "take a screenshot"},
		candidateTerms: []string{"design", "screenshot"},
	},
	{
		id:             "payments",
		label:          "Payments",
		promptTerms:    []string{"stripe", "x402", "usdc", "checkout session", "payment intent", "take a payment"},
		candidateTerms: []string{"payment", "wallet", "invoice"},
	},
	{
		id:             "knowledge-base",
		label:          "Notes and wikis",
		promptTerms:    []string{"Notion", "notion.so", "obsidian vault", "knowledge base", "the wiki", "wiki page"},
		candidateTerms: []string{"wiki", "memory", "docs vault"},
	},
	{
		id:    "comms",
		label: "Chat, mail and calendars",
		promptTerms: []string{
			"Slack", "slack channel", "slack message", "post to slack", "gmail",
			"telegram", "send an email", "google calendar", "calendar invite",
		},
		candidateTerms: []string{"email", "calendar", "messaging"},
	},
	{
		id:             "data-files",
		label:          "Spreadsheets and PDFs",
		promptTerms:    []string{"spreadsheet", "google sheet", "xlsx", "the csv", "a pdf", "the pdf"},
		candidateTerms: []string{"csv", "excel", "sheets", "pdf"},
	},
}
