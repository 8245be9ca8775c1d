package needs

import (
	"cmp"
	"iter"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/doorman/doorman/internal/identity"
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

func (o Offer) failed() bool { return registry.Fails(o.Band, o.HardFail) }

func (o Offer) key() serverKey { return keyOf(o.Identity, o.Name) }

var links = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`https?://\S+`) })

// claims returns, for each capability, the first term by which the offer claims it.
func (o Offer) claims() perCapability[string] {
	var claimed perCapability[string]
	names := append([]string{o.Name, o.ID}, o.Tools...)
	for m := range inNames(o.Identity, names...) {
		claimed[m.capability] = cmp.Or(claimed[m.capability], m.text)
	}
	// A semicolon keeps the words around a link from forming a phrase.
	description := links().ReplaceAllString(o.Description, ";")
	for m := range inProse(description) {
		claimed[m.capability] = cmp.Or(claimed[m.capability], m.text)
	}
	return claimed
}

// inNames yields the matches in a server's identity and names, in any case.
func inNames(id identity.Identity, names ...string) iter.Seq[match] {
	switch id.Kind() {
	case identity.Remote:
		names = append(names, id.String())
	case identity.Package:
		_, name := id.Package()
		names = append(names, name)
	case identity.Command:
		names = append(names, path.Base(id.Base().CommandLine()))
	}
	words := nameToWords().Replace(strings.ToLower(strings.Join(names, ";")))
	return matches(words, true)
}

// nameToWords splits a name into words. It drops where the server is hosted or kept, which says nothing of what it does.
var nameToWords = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(
		".vercel.app", "",
		".netlify.app", "",
		".supabase.co/", "/",
		".github.io", "",
		".gitlab.io", "",
		"io.github.", "",
		"github.com/", "",
		"_", " ",
		"-", " ",
	)
})
