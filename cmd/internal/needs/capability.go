package needs

// capability is one kind of thing that a server can do for an agent.
type capability struct {
	id, label string
	// asked are the terms that show the need in a prompt, separated by commas.
	// One with a capital is also an ordinary word, and matches only as written.
	asked string
	// offered are further terms for a candidate's own text, too common to mean anything in a prompt.
	offered string
}

var capabilities = [...]capability{
	{"docs-lookup", "Current library documentation",
		"deepwiki, context7, api reference, documentation for, read the docs, check the docs, latest docs, official docs, library docs",
		"docs, documentation, javadocs, devdocs"},
	{"web-search", "Web search",
		"web search, search the web, search online, look it up online, google it, latest news, what is the current, find current",
		"search"},
	{"browser-automation", "Driving a browser",
		"playwright, puppeteer, headless chrome, browser automation, in a real browser, screenshot the page, click the button",
		"browser, screenshot"},
	{"code-host", "Issues and pull requests",
		"github, gitlab, github issue, pull request, open a pr, merge the pr, the pr",
		"repo, git"},
	{"database", "Database access",
		"postgres, postgresql, supabase, d1 database, the database, sql query, run a migration",
		"sql, database, duckdb, sqlite"},
	{"observability", "Production errors and logs",
		"sentry, observability, error tracking, production logs, production error, tail the logs, stack trace from prod",
		"logs, metrics, tracing"},
	{"cloud-deploy", "Deploying",
		"cloudflare, cloudflare worker, wrangler, vercel, netlify, pages deploy, deploy it, deploy so i can",
		"deploy, hosting"},
	{"design-assets", "Designs and images",
		"figma, design tokens, the mockup, og image, brand.md, take a screenshot",
		"design, screenshot"},
	{"payments", "Payments",
		"stripe, x402, usdc, checkout session, payment intent, take a payment",
		"payment, wallet, invoice"},
	{"knowledge-base", "Notes and wikis",
		"Notion, notion.so, obsidian vault, knowledge base, the wiki, wiki page",
		"wiki, memory, docs vault"},
	{"comms", "Chat, mail and calendars",
		"Slack, slack channel, slack message, post to slack, gmail, telegram, send an email, google calendar, calendar invite",
		"email, calendar, messaging"},
	{"data-files", "Spreadsheets and PDFs",
		"spreadsheet, google sheet, xlsx, the csv, a pdf, the pdf",
		"csv, excel, sheets, pdf"},
}
