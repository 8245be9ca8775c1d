package risk

import (
	"strings"
	"sync"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/identity"
	m "github.com/doorman/doorman/registry/manifest"
)

// traits are the three things that together let injected text steal data.
type traits uint8

const (
	privateData traits = 1 << iota
	untrustedContent
	wayOut

	allTraits = privateData | untrustedContent | wayOut
)

func traitsOf(c m.Capability) traits {
	switch c {
	case m.Network, m.Browser:
		return untrustedContent | wayOut
	case m.Messaging, m.Code:
		return allTraits
	case m.Shell:
		return privateData | wayOut
	}
	return privateData
}

// A wellKnown row describes servers that reach the same things.
type wellKnown struct {
	reach  []m.Capability
	traits traits
	// servesFolders is set when a server's plain arguments are the folders that it may touch.
	servesFolders bool
	// Names are separated by spaces. An image is listed without its registry.
	npm, pypi, images, hosts string
}

const reference = "@modelcontextprotocol/server-"

var catalog = []wellKnown{
	{reach: []m.Capability{m.Files}, traits: privateData, servesFolders: true,
		npm: reference + "filesystem mcp-obsidian obsidian-mcp", images: "mcp/filesystem"},
	{reach: []m.Capability{m.Files}, traits: privateData,
		npm: reference + "gdrive", pypi: "mcp-server-git mcp-obsidian", images: "mcp/git mcp/obsidian"},
	{reach: []m.Capability{m.Files, m.Network}, traits: allTraits, pypi: "markitdown-mcp"},
	{reach: []m.Capability{m.Files, m.Shell}, traits: privateData | wayOut,
		npm: "@wonderwhy-er/desktop-commander mcp-server-commands iterm-mcp", pypi: "mcp-shell-server serena-agent blender-mcp", images: "mcp/desktop-commander"},
	{reach: []m.Capability{m.Network}, traits: untrustedContent | wayOut,
		npm:  "firecrawl-mcp tavily-mcp exa-mcp-server @apify/actors-mcp-server @brightdata/mcp @e2b/mcp-server",
		pypi: "mcp-server-fetch duckduckgo-mcp-server", images: "mcp/fetch mcp/duckduckgo",
		hosts: "mcp.firecrawl.dev mcp.tavily.com mcp.exa.ai mcp.apify.com mcp.brightdata.com"},
	// Search and documentation servers bring text in, but talk to one service only.
	{reach: []m.Capability{m.Network}, traits: untrustedContent,
		npm:  reference + "brave-search @brave/brave-search-mcp-server @upstash/context7-mcp server-perplexity-ask @perplexity-ai/mcp-server",
		pypi: "arxiv-mcp-server", images: "mcp/brave-search mcp/context7", hosts: "mcp.context7.com mcp.deepwiki.com mcp.grep.app huggingface.co"},
	{reach: []m.Capability{m.Network},
		npm: reference + "google-maps", pypi: "awslabs-aws-documentation-mcp-server", images: "hashicorp/terraform-mcp-server",
		hosts: "learn.microsoft.com developers.openai.com knowledge-mcp.global.api.aws docs.mcp.cloudflare.com"},
	{reach: []m.Capability{m.Browser, m.Network}, traits: untrustedContent | wayOut,
		npm:    reference + "puppeteer @playwright/mcp chrome-devtools-mcp @executeautomation/playwright-mcp-server @browsermcp/mcp @agentdeskai/browser-tools-mcp @browserbasehq/mcp-server-browserbase",
		images: "mcp/playwright mcp/puppeteer playwright/mcp"},
	{reach: []m.Capability{m.Code}, traits: allTraits,
		npm:    reference + "github " + reference + "gitlab @zereight/mcp-gitlab @azure-devops/mcp",
		images: "github/github-mcp-server mcp/github mcp/gitlab", hosts: "api.githubcopilot.com gitlab.com"},
	{reach: []m.Capability{m.Database}, traits: privateData,
		npm:    reference + "postgres " + reference + "redis mongodb-mcp-server @bytebase/dbhub @benborla29/mcp-server-mysql",
		pypi:   "mcp-server-sqlite postgres-mcp mysql-mcp-server mcp-clickhouse mcp-neo4j-cypher redis-mcp-server mcp-server-qdrant chroma-mcp mcp-server-motherduck",
		images: "mcp/postgres mcp/sqlite mcp/redis crystaldba/postgres-mcp", hosts: "mcp.clickhouse.cloud"},
	{reach: []m.Capability{m.Cloud, m.Database}, traits: privateData,
		npm: "@supabase/mcp-server-supabase @neondatabase/mcp-server-neon firebase-tools", hosts: "mcp.supabase.com mcp.neon.tech"},
	{reach: []m.Capability{m.Cloud}, traits: privateData,
		npm:   "@azure/mcp @cloudflare/mcp-server-cloudflare @google-cloud/gcloud-mcp @netlify/mcp @heroku/mcp-server figma-developer-mcp",
		pypi:  "awslabs-aws-api-mcp-server awslabs-cloudwatch-mcp-server awslabs-cloudtrail-mcp-server",
		hosts: "mcp.vercel.com bindings.mcp.cloudflare.com mcp.figma.com", images: "mcp/grafana mcp/sonarqube"},
	{reach: []m.Capability{m.Cloud, m.Shell}, traits: privateData | wayOut,
		npm: "mcp-server-kubernetes kubernetes-mcp-server", pypi: "docker-mcp"},
	// Anyone who can file a ticket or cause an error writes into these.
	{reach: []m.Capability{m.Cloud}, traits: privateData | untrustedContent,
		npm: "@notionhq/notion-mcp-server @sentry/mcp-server", pypi: "mcp-atlassian mcp-server-sentry", images: "mcp/notion sooperset/mcp-atlassian",
		hosts: "mcp.notion.com mcp.sentry.dev mcp.linear.app mcp.atlassian.com mcp.asana.com mcp.intercom.com"},
	{reach: []m.Capability{m.Messaging}, traits: allTraits,
		npm: reference + "slack slack-mcp-server @gongrzhe/server-gmail-autoauth-mcp @softeria/ms-365-mcp-server", pypi: "workspace-mcp",
		images: "mcp/slack", hosts: "mcp.slack.com mcp.zapier.com"},
	{reach: []m.Capability{m.Payments}, traits: privateData,
		npm: "@stripe/mcp @paypal/mcp", images: "mcp/stripe", hosts: "mcp.stripe.com mcp.paypal.com mcp.squareup.com"},
	// These keep to themselves.
	{npm: reference + "memory " + reference + "sequential-thinking", pypi: "mcp-server-time", images: "mcp/memory mcp/sequentialthinking mcp/time"},
}

// imitable are well-known packages that say nothing of reach, such as bridges.
var imitable = wellKnown{npm: "mcp-remote supergateway mcp-proxy @smithery/cli @modelcontextprotocol/inspector " + reference + "everything", pypi: "mcp-proxy fastmcp"}

// neighbours are projects in their own right whose names happen to be close to a well-known one.
var neighbours = wellKnown{npm: "playwright-mcp azure-devops-mcp", pypi: "mssql-mcp-server chrome-mcp gworkspace-mcp mcp-server-xfetch mcp-clickhousex"}

func (w wellKnown) names() map[string][]string {
	return map[string][]string{"npm": strings.Fields(w.npm), "pypi": strings.Fields(w.pypi), "docker": strings.Fields(w.images), "host": strings.Fields(w.hosts)}
}

type catalogKey struct{ kind, name string }

var catalogIndex = sync.OnceValue(func() map[catalogKey]wellKnown {
	index := map[catalogKey]wellKnown{}
	for _, row := range catalog {
		for kind, names := range row.names() {
			for _, name := range names {
				index[catalogKey{kind, name}] = row
			}
		}
	}
	return index
})

func catalogEntry(s discovery.Server) (wellKnown, bool) {
	key := catalogKey{"host", s.Identity.Host()}
	if s.Identity.Kind() == identity.Package {
		key.kind, key.name = s.Identity.Package()
		if registry, image, _ := strings.Cut(key.name, "/"); key.kind == "docker" && strings.Contains(registry, ".") {
			key.name = image
		}
	}
	row, ok := catalogIndex()[key]
	return row, ok
}
