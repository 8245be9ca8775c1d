package needs

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/poller/scorecard"
	"github.com/doorman/doorman/registry"
)

// Offer is a server as a feed or a candidates file describes it. All of its text is untrusted.
type Offer struct {
	Name, ID    string
	Identity    identity.Identity
	Description string
	Tools       []string
	Band        registry.Band
	Score       *float64
	HardFail    registry.Reason
	Source      string
	// Hidden is set for fixtures and self-graded rows, which are never suggested.
	Hidden bool
}

// fromFeed turns a scorecard's feed into offers.
func fromFeed(audits []scorecard.Audit) []Offer {
	offers := make([]Offer, len(audits))
	for i, audit := range audits {
		offers[i] = row{Audit: audit}.offer("feed")
	}
	return offers
}

// row is a feed's row, a row of `doorman grade --format json`, or one that clembot-doorman's discover wrote.
type row struct {
	scorecard.Audit
	Title       string   `json:"name"`
	Key         string   `json:"id"`
	Identity    string   `json:"identity"`
	Address     string   `json:"url"`
	Endpoint    string   `json:"gradeable_endpoint"`
	Proxy       string   `json:"registry_endpoint"`
	Description string   `json:"description"`
	Tools       []string `json:"tool_names"`
}

func (r row) offer(source string) Offer {
	// A row without a usable address can still match by its name.
	id, _ := identity.Parse(cmp.Or(r.Identity, r.URL, r.Address, r.Endpoint, r.Proxy))
	return Offer{
		Name: cmp.Or(r.Name, r.Title, r.Key, id.String(), "(unnamed)"), ID: r.Key, Identity: id, Description: r.Description, Tools: r.Tools,
		Band: r.Band, Score: r.Score, HardFail: r.HardFail, Source: source, Hidden: r.Fixture || r.SelfGraded,
	}
}

// readCandidates reads a JSON array of rows, or an object that has one under "candidates" or "grades".
func readCandidates(file string) ([]Offer, error) {
	text, err := textfile.Read(file)
	if err != nil {
		return nil, err
	}
	var doc struct {
		Candidates []row `json:"candidates"`
		Grades     []row `json:"grades"`
	}
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")) {
		err = json.Unmarshal(text, &doc.Candidates)
	} else {
		err = json.Unmarshal(text, &doc)
	}
	if line := textfile.JSONLine(text, err); line > 0 {
		return nil, fmt.Errorf("%s:%d: %w; docs/needs.md lists the fields", file, line, textfile.JSONCause(err))
	}
	if err != nil || doc.Candidates == nil && doc.Grades == nil {
		return nil, fmt.Errorf(`%s: no list of servers; write a JSON array, or an object with one under "candidates"`, file)
	}
	var offers []Offer
	for _, r := range append(doc.Candidates, doc.Grades...) {
		offers = append(offers, r.offer("candidates"))
	}
	return offers, nil
}

func (o Offer) failed() bool { return registry.Fails(o.Band, o.HardFail) }

var links = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`https?://\S+`) })

// claims returns, for each capability, the first term by which the offer claims it.
func (o Offer) claims() (claimed [len(capabilities)]string) {
	for m := range matches(nameWords(o.Identity, append([]string{o.Name, o.ID}, o.Tools...)...), true) {
		claimed[m.capability] = cmp.Or(claimed[m.capability], m.text)
	}
	for m := range inProse(links().ReplaceAllString(o.Description, ";")) {
		claimed[m.capability] = cmp.Or(claimed[m.capability], m.text)
	}
	return claimed
}

// nameWords spells a server's names as words. It leaves out where the server is
// hosted or kept, which says nothing of what it does.
func nameWords(id identity.Identity, names ...string) string {
	switch id.Kind() {
	case identity.Remote:
		names = append(names, id.String())
	case identity.Package:
		_, name := id.Package()
		names = append(names, name)
	case identity.Command:
		names = append(names, path.Base(id.Base().CommandLine()))
	}
	return hosting().Replace(strings.ToLower(strings.Join(names, ";")))
}

var hosting = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(".vercel.app", "", ".netlify.app", "", ".supabase.co/", "/", ".github.io", "", ".gitlab.io", "",
		"io.github.", "", "github.com/", "", "_", " ", "-", " ")
})
