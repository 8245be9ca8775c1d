package identity_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/secrets"
)

const (
	lowerCase = "abcdefghijklmnopqrstuvwxyz"
	upperCase = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits    = "0123456789"
)

var alphabets = map[string]string{
	"base62": lowerCase + upperCase + digits, "base64url": lowerCase + upperCase + digits + "-_",
	"base36": lowerCase + digits, "BASE36": upperCase + digits, "base32": lowerCase + "234567", "BASE32": upperCase + "234567",
	"hex": digits + "abcdef", "HEX": digits + "ABCDEF", "digits": digits,
	"letters": lowerCase, "LETTERS": upperCase, "Letters": lowerCase + upperCase,
}

func draw(random *rand.Rand, alphabet string, length int) string {
	drawn := make([]byte, length)
	for i := range drawn {
		drawn[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(drawn)
}

// leaks reports whether a URL's token is kept in its identity, or gets no finding.
func leaks(address, token string) bool {
	id, _ := identity.FromURL(address)
	_, found := secrets.InURL(address)
	return !found || !id.HasToken() || strings.Contains(strings.ToLower(id.String()), strings.ToLower(token))
}

func TestFewerThanOneRandomTokenInAThousandLeaks(t *testing.T) {
	prefixes := []string{"", "", "", "sk_", "user-", "api_key_", "token"}
	for name, alphabet := range alphabets {
		random := rand.New(rand.NewPCG(1, 2))
		for length := 16; length <= 32; length++ {
			// Nearly all misses are among the shortest, so those get the larger sample.
			tries := 1_001
			if length <= 17 {
				tries = 10_000
			}
			inPath, inHost := 0, 0
			for i := range tries {
				token := prefixes[i%len(prefixes)] + draw(random, alphabet, length)
				if leaks("https://h.example/"+token+"/mcp", token) {
					inPath++
				}
				if leaks("https://"+token+".h.example/mcp", token) {
					inHost++
				}
			}
			if max(inPath, inHost)*1000 >= tries {
				t.Errorf("%s, %d long: of %d, %d leak from a path and %d from a host", name, length, tries, inPath, inHost)
			}
		}
	}
}

func TestAUUIDIsAToken(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2_000 {
		hex := draw(random, alphabets["hex"], 30)
		uuid := hex[:8] + "-" + hex[8:12] + "-4" + hex[12:15] + "-8" + hex[15:18] + "-" + hex[18:]
		if leaks("https://h.example/"+uuid, uuid) || leaks("https://"+uuid+".h.example", uuid) {
			t.Errorf("%s leaks", uuid)
		}
	}
}

func TestOrdinaryAddressesStayReadable(t *testing.T) {
	for _, address := range []string{
		"https://raw.githubusercontent.com/modelcontextprotocol/servers/sequentialthinking",
		"https://mcp-k8s-prod-eu-1.internal.example/api/v2/streamable-http",
		"https://ec2-203-0-113-25.eu-west-1.compute.amazonaws.com/mcp-server-2024-11-05",
		"https://notes-123456789012.us-central1.run.app/StreamableHttpServer",
		"https://bedrock-agentcore.us-east-1.amazonaws.com/knowledge_base_retrieval",
		"https://kundenverwaltung.example/dokumentation/administracionpublica",
		"https://xn--80akhbyknj4f6b1a2c.example/mcp",
		"https://github.com/qzxwvkjqzxwvkjqz/mcp",
		"https://mcp.composio.dev/partner/composio/google-calendar",
		"https://h.example/quiet-purple-otter-tools/YOUR_API_KEY_HERE/XXXXXXXXXXXXXXXXXXXX",
	} {
		_, found := secrets.InURL(address)
		if id := parse(t, address); id.String() != address || id.HasToken() || found {
			t.Errorf("%s is %s; finding: %t", address, id, found)
		}
	}
}

func TestADigestReadsBackAndTellsServersApart(t *testing.T) {
	seen := map[identity.Identity]bool{}
	for address, secret := range map[string]string{
		"https://KZIHWSKDGjgEOwoDZhMd.h.example:8443/mcp":          "kzihw",
		"https://QZIHWSKDGjgEOwoDZhMd.h.example:8443/mcp":          "qzihw",
		"wss://mcp.kzihwskdgjgeowodzhmd.${DOMAIN}/mcp":             "kzihw",
		"https://mcp.composio.dev/gmail/quiet-purple-otter-Zq7x-k": "otter",
		"https://mcp.composio.dev/gmail/quiet-purple-otter-banana": "otter",
		"https://h.example/Token/abcd":                             "abcd",
		"https://h.example/KEY/abcd":                               "abcd",
	} {
		id := parse(t, address)
		_, hasSpelling := identity.Spelling(address)
		if strings.Contains(strings.ToLower(id.String()), secret) || !id.HasToken() || hasSpelling || seen[id] || parse(t, id.String()) != id {
			t.Errorf("%s is %s", address, id)
		}
		seen[id] = true
	}
	if parse(t, "https://KZIHWSKDGjgEOwoD.h.example") != parse(t, "https://kzihwskdgjgeowod.h.example.") {
		t.Error("the case of a host's token tells servers apart")
	}
}
