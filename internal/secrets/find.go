package secrets

import (
	"iter"
	"slices"
	"strings"
	"sync"
)

// A Match is a credential at text[Start:End].
type Match struct {
	// Kind names the credential for a person, such as "GitHub token".
	Kind       string
	Start, End int
}

// The kinds that are no vendor's.
const (
	kindPassword   = "password"
	kindPrivateKey = "private key"
	kindCredential = "credential"
)

// Find returns the unmistakable credentials in text, in order: vendors'
// tokens, private keys and passwords in URLs.
func Find(text string) []Match { return slices.Collect(matches(text)) }

// First returns the first match of Find, and reads no further.
func First(text string) (first Match, ok bool) {
	for m := range matches(text) {
		return m, true
	}
	return Match{}, false
}

func matches(text string) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		index := openings()
		// A vendor never reads again a run that it has turned down, which keeps the search linear.
		readTo := make([]int, len(vendors))
		for i := index.next(text, 0); i < len(text); i = index.next(text, i+1) {
			var m Match
			switch {
			case text[i] == ':':
				m = urlPassword(text, i)
			case text[i] == '-':
				m = privateKey(text, i)
			case startsWord(text, i):
				m = vendorToken(text, i, index.prefixesAt(text, i), readTo)
			}
			if m.Kind == "" {
				continue
			}
			if !yield(m) {
				return
			}
			i = m.End - 1
		}
	}
}

// A vendorPrefix is one of the prefixes of vendors[vendor].
type vendorPrefix struct {
	text   string
	vendor int
}

// An openingIndex rules out nearly every position of a text by its first two bytes.
// The gate searches all of a call's arguments, and by the first byte alone BenchmarkLargeText is several times slower on prose.
type openingIndex struct {
	// group is an index of groups, or 0 for two bytes that open nothing.
	group  [256][256]uint8
	groups [][]vendorPrefix
}

var openings = sync.OnceValue(func() *openingIndex {
	index := &openingIndex{groups: make([][]vendorPrefix, 1)}
	index.add("://")
	index.add(pemOpening)
	for v := range vendors {
		for _, prefix := range vendors[v].prefixes {
			group := index.add(prefix)
			index.groups[group] = append(index.groups[group], vendorPrefix{text: prefix, vendor: v})
		}
	}
	return index
})

// add returns the group of an opening, which it creates if need be.
func (x *openingIndex) add(opening string) uint8 {
	group := &x.group[opening[0]][opening[1]]
	if *group == 0 {
		*group = uint8(len(x.groups))
		x.groups = append(x.groups, nil)
	}
	return *group
}

// next returns the first position from i on where a credential may start, or len(text).
func (x *openingIndex) next(text string, i int) int {
	for ; i+1 < len(text); i++ {
		if x.group[text[i]][text[i+1]] != 0 {
			return i
		}
	}
	return len(text)
}

func (x *openingIndex) prefixesAt(text string, i int) []vendorPrefix {
	return x.groups[x.group[text[i]][text[i+1]]]
}

// startsWord also sees the boundary in escaped text, after \n or %3D.
func startsWord(text string, i int) bool {
	if i == 0 || !alphanumeric(text[i-1]) {
		return true
	}
	return i >= 2 && text[i-2] == '\\' || i >= 3 && text[i-3] == '%'
}

// vendorToken matches a token at text[start], and notes in readTo how far each vendor has read.
func vendorToken(text string, start int, candidates []vendorPrefix, readTo []int) Match {
	for _, prefix := range candidates {
		if start < readTo[prefix.vendor] || !strings.HasPrefix(text[start:], prefix.text) {
			continue
		}
		v := &vendors[prefix.vendor]
		from := start + len(prefix.text)
		end := runEnd(text, from, v.extra)
		readTo[prefix.vendor] = end
		run := strings.TrimRight(text[from:end], ".") // a sentence's full stop
		if v.accepts(run) {
			return Match{Kind: v.kind, Start: start, End: from + len(run)}
		}
	}
	return Match{}
}

const (
	pemDashes  = "-----"
	pemOpening = pemDashes + "BEGIN "
)

// privateKey matches a PEM block that has a body, to its last line.
func privateKey(text string, start int) Match {
	const maxLabel, minBody = 48, 40
	rest, ok := strings.CutPrefix(text[start:], pemOpening)
	if !ok {
		return Match{}
	}
	label, _, ok := strings.Cut(head(rest, maxLabel), pemDashes)
	if !ok || !strings.Contains(label, "PRIVATE KEY") {
		return Match{}
	}
	from := start + len(pemOpening) + len(label) + len(pemDashes)
	body, _, _ := strings.Cut(text[from:], pemDashes)
	if len(body) < minBody {
		return Match{}
	}
	// A real key may start with headers or padding, so its middle is sampled too.
	if !maybeRandom(body[len(body)/2:]) && !maybeRandom(body) {
		return Match{}
	}
	end := from + len(body)
	closing := pemDashes + "END " + label + pemDashes
	if strings.HasPrefix(text[end:], closing) {
		end += len(closing)
	}
	return Match{Kind: kindPrivateKey, Start: start, End: end}
}
