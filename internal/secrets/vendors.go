package secrets

import "strings"

// A vendor is the shape of one issuer's tokens: a prefix, then a run of at
// least min letters, digits and extra characters.
type vendor struct {
	kind     string
	prefixes []string
	extra    string
	min      int
	// also is a further condition on the run. Without one, it is noPhrase.
	also func(run string) bool

	// A test demands that after each prefix, match is found and ignore is not.
	// They are kept apart from the prefixes so that scanners leave this file alone.
	match, ignore string
}

const (
	hex32   = "9f2c41d7" + "e08b63a5" + "c7d19e42" + "b6f0358a"
	mixed20 = "q7Rw2LmZ9t" + "Kc4VbN8dHs"
	mixed40 = mixed20 + "J3pYe6GuA1" + "fX5nTo0iWk"
)

// Where one prefix extends another, the longer comes first.
var vendors = []vendor{
	{kind: "GitHub token", prefixes: []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_"}, min: 20, also: noFiller,
		match: mixed40, ignore: "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"},
	{kind: "GitHub token", prefixes: []string{"github_pat_"}, extra: "_", min: 22,
		match: mixed20 + "_" + mixed40, ignore: "your_personal_access_token"},
	{kind: "GitLab token", prefixes: []string{"glpat-", "gldt-", "glrt-", "glptt-"}, extra: "_-.", min: 20,
		match: mixed20, ignore: "replace-with-your-token"},
	{kind: "AWS access key", prefixes: []string{"AKIA", "ASIA"}, min: 16, also: awsKeyID,
		match: "Q7RW2LMZ" + "5TKC4VBN", ignore: "PACIFICREGIONALOFFICE"},
	{kind: "Google API key", prefixes: []string{"AIza"}, extra: "_-", min: 30,
		match: mixed40, ignore: "Sy_put_your_google_api_key_in_here"},
	{kind: "Google OAuth secret", prefixes: []string{"GOCSPX-", "ya29."}, extra: "_-", min: 20,
		match: mixed40, ignore: "your-client-secret-here"},
	{kind: "Anthropic API key", prefixes: []string{"sk-ant-"}, extra: "_-", min: 20,
		match: "api03-" + mixed40, ignore: "api03-your-key-goes-here"},
	{kind: "OpenRouter API key", prefixes: []string{"sk-or-"}, extra: "_-", min: 20,
		match: "v1-" + hex32, ignore: "v1-00000000000000000000000"},
	{kind: "OpenAI API key", prefixes: []string{"sk-proj-", "sk-svcacct-", "sk-admin-"}, extra: "_-", min: 20,
		match: mixed40, ignore: "your-openai-project-key-1"},
	{kind: "API key", prefixes: []string{"sk-"}, extra: "_-", min: 20,
		match: mixed40, ignore: "learn-pipeline-tutorial-2024"},
	{kind: "Stripe key", prefixes: []string{"sk_live_", "rk_live_", "sk_test_", "rk_test_", "whsec_"}, min: 16, also: noFiller,
		match: mixed20, ignore: "XXXXXXXXXXXXXXXXXXXXXXXX"},
	{kind: "Slack token", prefixes: []string{"xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxc-", "xoxd-", "xoxe-", "xapp-"},
		extra: "-%", min: 16,
		match: "2048-7731-" + mixed20, ignore: "your-slack-bot-token"},
	{kind: "Slack webhook", prefixes: []string{"hooks.slack.com/services/"}, extra: "/", min: 30,
		match: "T04AB/B07CD/" + mixed20, ignore: "T00000000/B00000000/XXXXXXXXXXXXXXXXXXXXXXXX"},
	{kind: "Discord webhook", prefixes: []string{"discord.com/api/webhooks/"}, extra: "/_-", min: 40,
		match: "80417/" + mixed40, ignore: "your_webhook_id/your_webhook_token_goes_here"},
	{kind: "npm token", prefixes: []string{"npm_"}, min: 36, match: mixed40, ignore: "config_registry"},
	{kind: "PyPI token", prefixes: []string{"pypi-AgE"}, extra: "_-", min: 40, match: mixed40, ignore: "short"},
	{kind: "Docker token", prefixes: []string{"dckr_pat_", "dckr_oat_"}, extra: "_-", min: 20,
		match: mixed40, ignore: "your_docker_token_here"},
	{kind: "Hugging Face token", prefixes: []string{"hf_"}, min: 30, match: mixed40, ignore: "hub_download"},
	{kind: "Notion token", prefixes: []string{"ntn_", "secret_"}, min: 40, match: mixed40, ignore: "access_key"},
	{kind: "Supabase token", prefixes: []string{"sbp_", "sb_secret_"}, extra: "_-", min: 24,
		match: hex32, ignore: "your_supabase_access_token"},
	{kind: "Neon API key", prefixes: []string{"napi_"}, min: 40, match: mixed40, ignore: "create_function"},
	{kind: "Perplexity API key", prefixes: []string{"pplx-"}, min: 32, match: mixed40, ignore: "70b-online"},
	{kind: "Context7 API key", prefixes: []string{"ctx7sk-"}, extra: "-", min: 24,
		match: hex32, ignore: "00000000-0000-0000-0000-000000000000"},
	{kind: "Tavily API key", prefixes: []string{"tvly-"}, extra: "-", min: 20, match: "dev-" + mixed20, ignore: "YOUR-TAVILY-API-KEY-HERE"},
	{kind: "Firecrawl API key", prefixes: []string{"fc-"}, min: 32, match: hex32, ignore: "daygrid"},
	{kind: "Figma token", prefixes: []string{"figd_"}, extra: "_-", min: 24, match: mixed40, ignore: "your_figma_access_token_here"},
	{kind: "Linear API key", prefixes: []string{"lin_api_", "lin_oauth_"}, min: 24, match: mixed40, ignore: "key"},
	{kind: "Atlassian token", prefixes: []string{"ATATT", "ATCTT"}, extra: "_-=", min: 40, match: mixed40, ignore: "ACHMENT"},
	{kind: "Sentry token", prefixes: []string{"sntrys_", "sntryu_"}, extra: "_+/=", min: 32, match: hex32, ignore: "token"},
	{kind: "Grafana token", prefixes: []string{"glsa_", "glc_"}, extra: "_+/=", min: 32, match: mixed40, ignore: "service_account"},
	{kind: "Groq API key", prefixes: []string{"gsk_"}, min: 40, match: mixed40, ignore: "render_node"},
	{kind: "xAI API key", prefixes: []string{"xai-"}, min: 40, match: mixed40, ignore: "grok-4"},
	{kind: "Replicate token", prefixes: []string{"r8_"}, min: 32, match: mixed40, ignore: "unorm"},
	{kind: "Apify token", prefixes: []string{"apify_api_"}, min: 24, match: mixed40, ignore: "token"},
	{kind: "DigitalOcean token", prefixes: []string{"dop_v1_", "doo_v1_"}, min: 32, match: hex32, ignore: "token"},
	{kind: "Shopify token", prefixes: []string{"shpat_", "shpss_", "shpca_"}, min: 32, match: hex32, ignore: "token"},
	{kind: "Databricks token", prefixes: []string{"dapi"}, min: 32, match: hex32, ignore: "bus"},
	{kind: "SendGrid API key", prefixes: []string{"SG."}, extra: "_-.", min: 60, match: mixed20 + "." + mixed40, ignore: "example.com"},
	{kind: "Postman API key", prefixes: []string{"PMAK-"}, extra: "-", min: 32, match: hex32, ignore: "your-key"},
	{kind: "Vault token", prefixes: []string{"hvs."}, extra: "_-", min: 24, match: mixed40, ignore: "example.com"},
	{kind: "Doppler token", prefixes: []string{"dp.pt.", "dp.st.", "dp.sa."}, extra: "_-.", min: 40, match: mixed40, ignore: "dev"},
	{kind: "age secret key", prefixes: []string{"AGE-SECRET-KEY-1"}, min: 40, match: mixed40, ignore: "EXAMPLE"},
	{kind: "JSON web token", prefixes: []string{"eyJ"}, extra: "_-.", min: 40, also: hasSignature,
		match: mixed20 + ".eyJ" + mixed20 + "." + mixed20, ignore: mixed40 + mixed20},
}

// accepts reports whether the run after one of the vendor's prefixes makes a token.
func (v *vendor) accepts(run string) bool {
	if len(run) < v.min {
		return false
	}
	if v.also == nil {
		return noPhrase(run)
	}
	return v.also(run)
}

// noPhrase tells a token from words joined by dashes, such as a package's name or a placeholder.
func noPhrase(run string) bool {
	if maybeRandom(run) {
		return true
	}
	run = head(run, sampleLength)
	longest := 0
	for word := range strings.FieldsFuncSeq(run, isSeparator) {
		longest = max(longest, len(word))
	}
	return longest >= longWord && hasNonzeroDigit(run) && !placeholder(run)
}

func noFiller(run string) bool { return !filler(head(run, sampleLength)) }

func awsKeyID(run string) bool {
	return len(run) == 16 && run == strings.ToUpper(run) && !filler(run) && !strings.HasSuffix(run, "EXAMPLE")
}

// hasSignature tells a web token from any other base64-encoded JSON.
func hasSignature(run string) bool {
	_, rest, _ := strings.Cut(run, ".")
	payload, signature, _ := strings.Cut(rest, ".")
	return len(payload) >= 8 && len(signature) >= 8 && noFiller(signature)
}
