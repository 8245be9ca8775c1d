package risk

import (
	"math/bits"
	"strings"
	"sync"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry/manifest"
)

// traits are the three things that together let injected text steal data.
type traits uint8

const (
	privateData traits = 1 << iota
	untrustedContent
	wayOut

	allTraits = privateData | untrustedContent | wayOut
)

func (t traits) count() int { return bits.OnesCount8(uint8(t)) }

func traitsOf(c manifest.Capability) traits {
	switch c {
	case manifest.Network, manifest.Browser:
		return untrustedContent | wayOut
	case manifest.Messaging, manifest.Code:
		return allTraits
	case manifest.Shell:
		return privateData | wayOut
	}
	return privateData
}

// A wellKnown row describes servers that reach the same things.
type wellKnown struct {
	reach  []manifest.Capability
	traits traits
	// servesFolders is set when a server's plain arguments are the folders that it may touch.
	servesFolders bool
	// An image is listed without its registry.
	npm, pypi, images, hosts []string
}

// reference starts the names of the protocol's reference servers.
const reference = "@modelcontextprotocol/server-"

var catalog = []wellKnown{
	{
		reach:         []manifest.Capability{manifest.Files},
		traits:        privateData,
		servesFolders: true,
		npm:           []string{reference + "filesystem", "mcp-obsidian", "obsidian-mcp"},
		images:        []string{"mcp/filesystem"},
	},
	{
		reach:  []manifest.Capability{manifest.Files},
		traits: privateData,
		npm:    []string{reference + "gdrive"},
		pypi:   []string{"mcp-server-git", "mcp-obsidian"},
		images: []string{"mcp/git", "mcp/obsidian"},
	},
	{
		reach:  []manifest.Capability{manifest.Files, manifest.Network},
		traits: allTraits,
		pypi:   []string{"markitdown-mcp"},
	},
	{
		reach:  []manifest.Capability{manifest.Files, manifest.Shell},
		traits: privateData | wayOut,
		npm:    []string{"@wonderwhy-er/desktop-commander", "mcp-server-commands", "iterm-mcp"},
		pypi:   []string{"mcp-shell-server", "serena-agent", "blender-mcp"},
		images: []string{"mcp/desktop-commander"},
	},
	{
		reach:  []manifest.Capability{manifest.Network},
		traits: untrustedContent | wayOut,
		npm: []string{
			"firecrawl-mcp", "tavily-mcp", "exa-mcp-server", "@apify/actors-mcp-server", "@brightdata/mcp",
			"@e2b/mcp-server",
		},
		pypi:   []string{"mcp-server-fetch", "duckduckgo-mcp-server"},
		images: []string{"mcp/fetch", "mcp/duckduckgo"},
		hosts:  []string{"mcp.firecrawl.dev", "mcp.tavily.com", "mcp.exa.ai", "mcp.apify.com", "mcp.brightdata.com"},
	},
	// Search and documentation servers bring text in, but talk to one service only.
	{
		reach:  []manifest.Capability{manifest.Network},
		traits: untrustedContent,
		npm: []string{
			reference + "brave-search", "@brave/brave-search-mcp-server", "@upstash/context7-mcp", "server-perplexity-ask",
			"@perplexity-ai/mcp-server",
		},
		pypi:   []string{"arxiv-mcp-server"},
		images: []string{"mcp/brave-search", "mcp/context7"},
		hosts:  []string{"mcp.context7.com", "mcp.deepwiki.com", "mcp.grep.app", "huggingface.co"},
	},
	{
		reach:  []manifest.Capability{manifest.Network},
		npm:    []string{reference + "google-maps"},
		pypi:   []string{"awslabs-aws-documentation-mcp-server"},
		images: []string{"hashicorp/terraform-mcp-server"},
		hosts:  []string{"learn.microsoft.com", "developers.openai.com", "knowledge-mcp.global.api.aws", "docs.mcp.cloudflare.com"},
	},
	{
		reach:  []manifest.Capability{manifest.Browser, manifest.Network},
		traits: untrustedContent | wayOut,
		npm: []string{
			reference + "puppeteer", "@playwright/mcp", "chrome-devtools-mcp", "@executeautomation/playwright-mcp-server",
			"@browsermcp/mcp", "@agentdeskai/browser-tools-mcp", "@browserbasehq/mcp-server-browserbase",
		},
		images: []string{"mcp/playwright", "mcp/puppeteer", "playwright/mcp"},
	},
	{
		reach:  []manifest.Capability{manifest.Code},
		traits: allTraits,
		npm:    []string{reference + "github", reference + "gitlab", "@zereight/mcp-gitlab", "@azure-devops/mcp"},
		images: []string{"github/github-mcp-server", "mcp/github", "mcp/gitlab"},
		hosts:  []string{"api.githubcopilot.com", "gitlab.com"},
	},
	{
		reach:  []manifest.Capability{manifest.Database},
		traits: privateData,
		npm: []string{
			reference + "postgres", reference + "redis", "mongodb-mcp-server", "@bytebase/dbhub",
			"@benborla29/mcp-server-mysql",
		},
		pypi: []string{
			"mcp-server-sqlite", "postgres-mcp", "mysql-mcp-server", "mcp-clickhouse", "mcp-neo4j-cypher",
			"redis-mcp-server", "mcp-server-qdrant", "chroma-mcp", "mcp-server-motherduck",
		},
		images: []string{"mcp/postgres", "mcp/sqlite", "mcp/redis", "crystaldba/postgres-mcp"},
		hosts:  []string{"mcp.clickhouse.cloud"},
	},
	{
		reach:  []manifest.Capability{manifest.Cloud, manifest.Database},
		traits: privateData,
		npm:    []string{"@supabase/mcp-server-supabase", "@neondatabase/mcp-server-neon", "firebase-tools"},
		hosts:  []string{"mcp.supabase.com", "mcp.neon.tech"},
	},
	{
		reach:  []manifest.Capability{manifest.Cloud},
		traits: privateData,
		npm: []string{
			"@azure/mcp", "@cloudflare/mcp-server-cloudflare", "@google-cloud/gcloud-mcp", "@netlify/mcp",
			"@heroku/mcp-server", "figma-developer-mcp",
		},
		pypi:   []string{"awslabs-aws-api-mcp-server", "awslabs-cloudwatch-mcp-server", "awslabs-cloudtrail-mcp-server"},
		images: []string{"mcp/grafana", "mcp/sonarqube"},
		hosts:  []string{"mcp.vercel.com", "bindings.mcp.cloudflare.com", "mcp.figma.com"},
	},
	{
		reach:  []manifest.Capability{manifest.Cloud, manifest.Shell},
		traits: privateData | wayOut,
		npm:    []string{"mcp-server-kubernetes", "kubernetes-mcp-server"},
		pypi:   []string{"docker-mcp"},
	},
	// Anyone who can file a ticket or cause an error writes into these.
	{
		reach:  []manifest.Capability{manifest.Cloud},
		traits: privateData | untrustedContent,
		npm:    []string{"@notionhq/notion-mcp-server", "@sentry/mcp-server"},
		pypi:   []string{"mcp-atlassian", "mcp-server-sentry"},
		images: []string{"mcp/notion", "sooperset/mcp-atlassian"},
		hosts:  []string{"mcp.notion.com", "mcp.sentry.dev", "mcp.linear.app", "mcp.atlassian.com", "mcp.asana.com", "mcp.intercom.com"},
	},
	{
		reach:  []manifest.Capability{manifest.Messaging},
		traits: allTraits,
		npm:    []string{reference + "slack", "slack-mcp-server", "@gongrzhe/server-gmail-autoauth-mcp", "@softeria/ms-365-mcp-server"},
		pypi:   []string{"workspace-mcp"},
		images: []string{"mcp/slack"},
		hosts:  []string{"mcp.slack.com", "mcp.zapier.com"},
	},
	{
		reach:  []manifest.Capability{manifest.Payments},
		traits: privateData,
		npm:    []string{"@stripe/mcp", "@paypal/mcp"},
		images: []string{"mcp/stripe"},
		hosts:  []string{"mcp.stripe.com", "mcp.paypal.com", "mcp.squareup.com"},
	},
	// These keep to themselves.
	{
		npm:    []string{reference + "memory", reference + "sequential-thinking"},
		pypi:   []string{"mcp-server-time"},
		images: []string{"mcp/memory", "mcp/sequentialthinking", "mcp/time"},
	},
}

// otherWellKnown are well-known packages that say nothing of reach, such as bridges.
var otherWellKnown = wellKnown{
	npm: []string{
		"mcp-remote", "supergateway", "mcp-proxy", "@smithery/cli", "@modelcontextprotocol/inspector",
		reference + "everything",
	},
	pypi: []string{"mcp-proxy", "fastmcp"},
}

// honestLookalikes are projects in their own right whose names happen to be close to a well-known one.
var honestLookalikes = wellKnown{
	npm:  []string{"playwright-mcp", "azure-devops-mcp"},
	pypi: []string{"mssql-mcp-server", "chrome-mcp", "gworkspace-mcp", "mcp-server-xfetch", "mcp-clickhousex"},
}

// names returns a row's packages of one ecosystem, or its hosts for "host".
func (w wellKnown) names(kind string) []string {
	switch kind {
	case "npm":
		return w.npm
	case "pypi":
		return w.pypi
	case "docker":
		return w.images
	case "host":
		return w.hosts
	}
	return nil
}

type catalogKey struct{ kind, name string }

var catalogIndex = sync.OnceValue(func() map[catalogKey]wellKnown {
	index := map[catalogKey]wellKnown{}
	for _, row := range catalog {
		for _, kind := range []string{"npm", "pypi", "docker", "host"} {
			for _, name := range row.names(kind) {
				index[catalogKey{kind: kind, name: name}] = row
			}
		}
	}
	return index
})

func catalogEntry(id identity.Identity) (wellKnown, bool) {
	key := catalogKey{kind: "host", name: id.Host()}
	if id.Kind() == identity.Package {
		key.kind, key.name = id.Package()
		registry, image, _ := strings.Cut(key.name, "/")
		if key.kind == "docker" && strings.Contains(registry, ".") {
			key.name = image
		}
	}
	row, ok := catalogIndex()[key]
	return row, ok
}
