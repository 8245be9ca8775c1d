package registry

import (
	"bytes"
	"errors"
	"hash/maphash"
	"slices"
	"strings"
	"unicode/utf8"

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
	// names are those of the servers, and slots the index keys under which an entry about them would be.
	names []string
	slots map[string]bool
	// words holds, for each thing that they run, the words that any plain entry about it contains.
	words [][][]byte
	at    Location
}

func newShortlist(subjects []identity.Subject, at Location) *shortlist {
	s := &shortlist{at: at, slots: map[string]bool{}}
	for _, subject := range subjects {
		s.names = append(s.names, subject.Names()...)
		for _, use := range subject.Uses() {
			for _, slot := range use.Identity.LookupKeys() {
				s.slots[slot] = true
			}
			for _, landmark := range use.Identity.Landmarks() {
				s.words = append(s.words, plainWords(landmark))
			}
		}
	}
	return s
}

// plainWords returns the lower-case runs of letters and digits, without percent escapes.
// It leaves out a ~digest, for which a list may hold the token itself.
func plainWords(text string) [][]byte {
	separates := func(r rune) bool { return r >= utf8.RuneSelf || !isWordByte(byte(r)) && r != '~' }
	var words [][]byte
	for i, part := range bytes.Split([]byte(strings.ToLower(text)), []byte("%")) {
		if i > 0 {
			// Drop the escape's two digits.
			part = part[min(2, len(part)):]
		}
		words = append(words, bytes.FieldsFunc(part, separates)...)
	}
	return slices.DeleteFunc(words, func(word []byte) bool { return bytes.ContainsRune(word, '~') })
}

func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isUpper(c byte) bool    { return 'A' <= c && c <= 'Z' }
func isWordByte(c byte) bool { return isDigit(c) || 'a' <= c && c <= 'z' }

// concerns reports whether an entry's url, package or command may be one of the servers.
func (s *shortlist) concerns(field identityField, value jsonString) bool {
	if s.readsAsWritten(field, value) && !s.mentioned(value.quoted) {
		return false
	}
	text, _ := jsontext.AppendUnquote(nil, value.quoted)
	var alone stored
	switch field {
	case urlField:
		alone.URL = string(text)
	case packageField:
		alone.Package = string(text)
	default:
		alone.Command = string(text)
	}
	e, _ := alone.entry("", s.at)
	for _, id := range e.identities() {
		if slices.ContainsFunc(id.IndexKeys(), func(slot string) bool { return s.slots[slot] }) {
			return true
		}
	}
	return false
}

// readsAsWritten reports whether a value shows every word of its identity, so that a search can stand in for parsing it.
func (s *shortlist) readsAsWritten(field identityField, value jsonString) bool {
	// In a project's registry, ./server.js stands for a path that it does not show.
	mayBeRelative := field == commandField && s.at.projectInIdentity != ""
	hasQualifiers := bytes.IndexByte(value.quoted, '?') >= 0
	isPattern := bytes.IndexByte(value.quoted, '*') >= 0
	// An escape can hide a letter, but %40 is only the @ of a scope.
	escapes := bytes.Count(value.quoted, []byte("%"))
	mayHideLetters := escapes > 0 && escapes != bytes.Count(value.quoted, []byte("%40"))
	return value.plain && !mayBeRelative && !hasQualifiers && !isPattern && !mayHideLetters && !mayHaveIP(value.quoted)
}

// mayHaveIP reports whether a quoted URL's host may be an IP address, which has spellings with no word in common.
func mayHaveIP(quoted []byte) bool {
	_, rest, isURL := bytes.Cut(quoted, []byte("://"))
	if !isURL {
		return false
	}
	// The closing quote means that there is a first byte.
	first := rest[0]
	return isDigit(first) || first == '[' || first == '/' || bytes.IndexByte(rest, '@') >= 0
}

// mentioned reports whether a quoted string has all the words of one of the things that the servers run.
func (s *shortlist) mentioned(quoted []byte) bool {
	if slices.ContainsFunc(quoted, isUpper) {
		quoted = bytes.ToLower(quoted)
	}
	lacks := func(word []byte) bool { return !endsAWord(quoted, word) }
	for _, words := range s.words {
		if !slices.ContainsFunc(words, lacks) {
			return true
		}
	}
	return false
}

// endsAWord reports whether word occurs with no letter or digit after it. What comes
// before it does not matter, since that may be an escape, or the zero in :08080.
func endsAWord(quoted, word []byte) bool {
	for {
		at := bytes.Index(quoted, word)
		if at < 0 {
			return false
		}
		// The closing quote means that there is a byte after it.
		if !isWordByte(quoted[at+len(word)]) {
			return true
		}
		quoted = quoted[at+1:]
	}
}

// shorten returns a list's text without the entries that can go.
func (s *shortlist) shorten(text []byte) []byte {
	in := skimmer{text: text, at: serversOffset(text)}
	if in.at == 0 || tooManyValues(text) {
		return text
	}
	short := slices.Clone(text[:in.at])
	keys := newKeySet(len(text))
	var kept skeletonSet
	for {
		start := in.at
		key, ok := in.key()
		// A repeated key is an error, as are too many, and the parser would not see either in the short text.
		if !ok || !keys.add(key) || len(keys.hashes) > maxEntries {
			return text
		}
		concerned, ok := in.entry(s)
		if !ok {
			return text
		}
		if concerned || s.named(key) || !kept.has(in.skeleton) {
			if len(kept.all) > 0 {
				short = append(short, ',')
			}
			short = append(short, text[start:in.at]...)
			kept.add(in.skeleton)
		}
		if in.next() != ',' {
			return append(short, text[in.at:]...)
		}
		in.at++
	}
}

func (s *shortlist) named(key []byte) bool {
	return slices.ContainsFunc(s.names, func(name string) bool { return strings.EqualFold(name, string(key)) })
}

// A keySet holds hashes, to spare copying the keys. A collision only keeps a list whole.
type keySet struct {
	seed   maphash.Seed
	hashes map[uint64]struct{}
}

func newKeySet(listSize int) keySet {
	const usualEntrySize = 256
	return keySet{seed: maphash.MakeSeed(), hashes: make(map[uint64]struct{}, listSize/usualEntrySize)}
}

// add reports whether the key is new.
func (set keySet) add(key []byte) bool {
	before := len(set.hashes)
	set.hashes[maphash.Bytes(set.seed, key)] = struct{}{}
	return len(set.hashes) > before
}

// A skeletonSet tries its last match first, since neighbouring entries are mostly alike.
type skeletonSet struct {
	all  map[string]bool
	last []byte
}

func (set *skeletonSet) has(skeleton []byte) bool {
	if bytes.Equal(skeleton, set.last) {
		return true
	}
	if !set.all[string(skeleton)] {
		return false
	}
	set.last = append(set.last[:0], skeleton...)
	return true
}

func (set *skeletonSet) add(skeleton []byte) {
	if set.all == nil {
		set.all = map[string]bool{}
	}
	set.all[string(skeleton)] = true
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
