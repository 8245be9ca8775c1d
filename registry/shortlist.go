package registry

import (
	"bytes"
	"errors"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/internal/identity"
)

// LoadListsFor is LoadLists for judging a few servers and no others. It gives the same standings
// and errors, much sooner on a long list, but its entries' lines are not the files'.
func LoadListsFor(at Location, subjects []identity.Subject) (*Registry, error) {
	short := newShortlist(subjects, at)
	r, err := parseLists(at, func(name string) ([]byte, error) {
		text, err := at.read(name)
		return short.shorten(text), err
	})
	if _, damaged := errors.AsType[*FileError](err); damaged {
		// Only the whole text gives the error its line.
		return LoadLists(at)
	}
	if err != nil {
		return nil, err
	}
	r.source = at.read
	return r, nil
}

// A shortlist takes out of a list's text the entries that cannot concern a few
// servers, so that a gate call does not pay for decoding thousands of them.
//
// It decides nothing about validity. An entry goes only if its skeleton, the
// text without its strings and numbers, equals that of an entry that stays and
// that the real parser will therefore check. On any doubt the text stays whole.
type shortlist struct {
	names    []string
	families []string
	// words holds, for each family, the words that any plain spelling of it contains.
	words [][][]byte
	at    Location
}

func newShortlist(subjects []identity.Subject, at Location) shortlist {
	s := shortlist{at: at}
	for _, subject := range subjects {
		s.names = append(s.names, subject.Names()...)
		for _, use := range subject.Uses() {
			if family := use.Identity.Family(); family != "" {
				s.families, s.words = append(s.families, family), append(s.words, plainWords(family))
			}
		}
	}
	return s
}

// plainWords returns the lower-case runs of letters and digits, without percent escapes.
func plainWords(text string) [][]byte {
	var words [][]byte
	for i, part := range bytes.Split([]byte(strings.ToLower(text)), []byte("%")) {
		if i > 0 {
			part = part[min(2, len(part)):]
		}
		words = append(words, bytes.FieldsFunc(part, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })...)
	}
	// Schemes and purl types come first, and tell the least.
	return append(words[min(1, len(words)):], words[:min(1, len(words))]...)
}

// concerns reports whether an entry's url, package or command may be one of the servers.
func (s shortlist) concerns(field string, quoted []byte, plain bool) bool {
	if plain && (field != "command" || s.at.spelt == "") && bytes.IndexByte(quoted, '?') < 0 &&
		(bytes.IndexByte(quoted, '%') < 0 || bytes.Count(quoted, []byte("%")) == bytes.Count(quoted, []byte("%40"))) && !s.mentioned(quoted) {
		return false
	}
	text, _ := jsontext.AppendUnquote(nil, quoted)
	var spelt stored
	switch field {
	case "url":
		spelt.URL = string(text)
	case "package":
		spelt.Package = string(text)
	default:
		spelt.Command = string(text)
	}
	e, _ := spelt.entry("", s.at)
	return slices.ContainsFunc(identity.Subject{Use: identity.Use{Identity: e.Identity}}.Uses(),
		func(use identity.Use) bool { return slices.Contains(s.families, use.Identity.Family()) })
}

func (s shortlist) mentioned(text []byte) bool {
	for _, c := range text {
		if c-'A' < 26 {
			text = bytes.ToLower(text)
			break
		}
	}
	return slices.ContainsFunc(s.words, func(words [][]byte) bool {
		return !slices.ContainsFunc(words, func(word []byte) bool { return !endsAWord(text, word) })
	})
}

// endsAWord ignores what comes before a word, which may be a port's zeros or an escape.
func endsAWord(quoted, word []byte) bool {
	for {
		at := bytes.Index(quoted, word)
		if at < 0 {
			return false
		}
		if after := quoted[at+len(word)]; after-'0' > 9 && after-'a' > 25 {
			return true
		}
		quoted = quoted[at+1:]
	}
}

// shorten returns a list's text without the entries that can go.
func (s shortlist) shorten(text []byte) []byte {
	in := skimmer{text: text, at: serversOffset(text)}
	if in.at == 0 || crowded(text) {
		return text
	}
	short := slices.Clone(text[:in.at])
	seed, keys, skeletons := maphash.MakeSeed(), make(map[uint64]struct{}, len(text)/256), map[string]bool{}
	var previous []byte
	for separator := ""; ; {
		start := in.at
		if in.next() != '"' {
			return text
		}
		key, plain := in.quoted()
		known := len(keys)
		if keys[maphash.Bytes(seed, key)] = struct{}{}; !plain && (key == nil || bytes.IndexByte(key, '\\') >= 0) || len(keys) == known || len(keys) > maxEntries {
			return text
		}
		concerned, ok := in.entry(s)
		if !ok {
			return text
		}
		checked := bytes.Equal(in.skeleton, previous) || skeletons[string(in.skeleton)]
		if concerned || !checked || slices.ContainsFunc(s.names, func(name string) bool { return name == string(key[1:len(key)-1]) }) {
			skeletons[string(in.skeleton)] = true
			short, separator = append(append(short, separator...), text[start:in.at]...), ","
		}
		if in.skeleton, previous = previous, in.skeleton; in.next() != ',' {
			return append(short, text[in.at:]...)
		}
		in.at++
	}
}

// serversOffset returns where the entries start, or 0.
func serversOffset(text []byte) int {
	in := jsontext.NewDecoder(bytes.NewBuffer(text))
	if open, err := in.ReadToken(); err != nil || open.Kind() != '{' {
		return 0
	}
	for {
		name, err := in.ReadToken()
		if err != nil || name.Kind() != '"' {
			return 0
		}
		if name.String() == "servers" {
			if open, err := in.ReadToken(); err != nil || open.Kind() != '{' {
				return 0
			}
			return int(in.InputOffset())
		}
		if in.SkipValue() != nil {
			return 0
		}
	}
}
