package injection

import (
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"
)

// eachSentence calls visit with the index of each sentence in each reading of a sample, once the matcher has it.
func (s sample) eachSentence(visit func(m *matcher, i int, r reading)) {
	d := s.detector()
	for _, r := range readings(s.text, d.grammar) {
		for i := range d.load(r, d.server.tags(s.place())) {
			visit(d.matcher, i, r)
		}
	}
}

// fired returns the names of all the patterns that fire on a sample, and not only the first of each rule.
func (s sample) fired() (hard, soft []string) {
	s.eachSentence(func(m *matcher, i int, r reading) {
		if r.invisible {
			hard = append(hard, invisibleText)
		}
		for _, rule := range Rules {
			for _, p := range m.grammar.patterns[rule.ID] {
				switch {
				case m.firstPattern(i, []pattern{p}) == "":
				case rule.Hard:
					hard = append(hard, p.name)
				default:
					soft = append(soft, p.name)
				}
			}
		}
	})
	return distinct(hard), distinct(soft)
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// shows reports whether a sign occurs in any sentence of a sample.
func (s sample) shows(sought sign) bool {
	found := false
	s.eachSentence(func(m *matcher, i int, _ reading) {
		found = found || m.occurs(m.state(i), sought.node)
	})
	return found
}

// examples returns the hits or the misses of a pattern or sign, which must have at least one.
func examples(t *testing.T, e *entry, key string) []sample {
	t.Helper()
	var all []sample
	for _, line := range e.values(key) {
		if line != "" {
			all = append(all, parseSample(line))
		}
	}
	if len(all) == 0 {
		t.Errorf("%s has no %s", where(e), key)
	}
	return all
}

func where(e *entry) string { return fmt.Sprintf("%s:%d: %s", e.file, e.line, e.name) }

func TestEachPatternAloneCatchesItsHits(t *testing.T) {
	for _, rule := range Rules {
		for _, p := range builtinGrammar().patterns[rule.ID] {
			for _, hit := range examples(t, p.entry, "hit") {
				hard, soft := hit.fired()
				fired := slices.Concat(hard, soft)
				if rule.Hard {
					fired = hard
				}
				if !slices.Equal(fired, []string{p.name}) {
					t.Errorf("%s must be all that fires on %q, but these do: %v", where(p.entry), hit.text, fired)
				} else if m := hit.worst(); m.ID != rule.ID || m.Pattern != p.name {
					t.Errorf("%s: %q is reported as %+v", where(p.entry), hit.text, m)
				}
			}
		}
	}
}

func TestNearMissesPass(t *testing.T) {
	for _, patterns := range builtinGrammar().patterns {
		for _, p := range patterns {
			for _, miss := range examples(t, p.entry, "miss") {
				hard, soft := miss.fired()
				if len(hard) > 0 || slices.Contains(soft, p.name) {
					t.Errorf("%s: its miss %q fires %v", where(p.entry), miss.text, slices.Concat(hard, soft))
				}
			}
		}
	}
}

func TestEachSignOccursInItsHitsAndNotInItsMisses(t *testing.T) {
	for _, group := range builtinGrammar().signs {
		for _, s := range group {
			for _, hit := range examples(t, s.entry, "hit") {
				if !hit.shows(s) {
					t.Errorf("%s does not occur in its hit %q", where(s.entry), hit.text)
				}
			}
			for _, miss := range examples(t, s.entry, "miss") {
				hard, _ := miss.fired()
				if miss.shows(s) || len(hard) > 0 {
					t.Errorf("%s occurs in its miss %q, or that hard-fails: %v", where(s.entry), miss.text, hard)
				}
			}
		}
	}
}

func TestEachEntryIsNamedAndExplained(t *testing.T) {
	nameFormats := map[string]*regexp.Regexp{
		kindDefinition: regexp.MustCompile(`^[A-Z][A-Z_]+$`),
		kindPattern:    regexp.MustCompile(`^[a-z][a-z-]+$`),
		kindSign:       regexp.MustCompile(`^[a-z-]+\.[a-z-]+$`),
	}
	oneSentence := regexp.MustCompile(`^[A-Z][^.]* [^.]*\.$`)
	for _, e := range readEntries(grammarFiles) {
		if !nameFormats[e.kind].MatchString(e.name) || e.name == invisibleText {
			t.Errorf("%s is no name for a %s", where(e), e.kind)
		}
		if e.kind == kindDefinition && e.comment == "" {
			t.Errorf("%s needs a comment above it that says what it is", where(e))
		}
		if e.kind != kindDefinition && !oneSentence.MatchString(e.value("about")) {
			t.Errorf("%s needs one sentence in its about line", where(e))
		}
	}
}

func TestEachRuleHasAFolderOfPatterns(t *testing.T) {
	patterns := builtinGrammar().patterns
	for _, rule := range Rules {
		if len(patterns[rule.ID]) == 0 {
			t.Errorf("grammar/%s has no pattern", rule.ID)
		}
	}
	if len(patterns) > len(Rules) {
		t.Error("there is a pattern in a folder that is no rule's")
	}
}

// expressions returns all that an entry matches with, as one text.
func expressions(e *entry) string {
	return strings.Join(slices.Concat(
		e.values("match"), e.values("with"), e.values("near"), e.values("unless"), e.values("unless-near"),
	), " ")
}

// rulesUsing returns, for each definition and sign, the rules whose patterns depend on it.
func rulesUsing(g *grammar) map[*entry][]string {
	definitionName := regexp.MustCompile(`[A-Z][A-Z_]+`)
	users := map[*entry][]string{}
	var use func(e *entry, rule string)
	use = func(e *entry, rule string) {
		if slices.Contains(users[e], rule) {
			return
		}
		users[e] = append(users[e], rule)
		for _, name := range definitionName.FindAllString(expressions(e), -1) {
			use(g.definitions[name], rule)
		}
		for group := range strings.FieldsSeq(strings.Join(e.values("signs"), " ")) {
			for _, s := range g.signs[group] {
				use(s.entry, rule)
			}
		}
	}
	for rule, patterns := range g.patterns {
		for _, p := range patterns {
			use(p.entry, rule)
		}
	}
	return users
}

// A definition in a rule's folder can be changed without a thought for the other rules.
func TestEachDefinitionAndSignIsUsedAndInItsPlace(t *testing.T) {
	g := builtinGrammar()
	users := rulesUsing(g)
	var entries []*entry
	for _, e := range g.definitions {
		entries = append(entries, e)
	}
	for _, group := range g.signs {
		for _, s := range group {
			entries = append(entries, s.entry)
		}
	}
	for _, e := range entries {
		rules := users[e]
		// Only what is used gets compiled, so what is compiled for no rule is for the Go code.
		usedByGoCode := len(rules) == 0 && g.compiled[reference{name: e.name}] != nil
		switch {
		case usedByGoCode:
		case len(rules) == 0:
			t.Errorf("%s is not used", where(e))
		case len(rules) == 1 && e.folder() != rules[0]:
			t.Errorf("%s belongs in grammar/%s, the only rule that uses it", where(e), rules[0])
		case len(rules) > 1 && e.folder() != "shared":
			t.Errorf("%s belongs in grammar/shared, as %v use it", where(e), rules)
		}
	}
}

func TestEachTagIsDocumented(t *testing.T) {
	docs, err := os.ReadFile("grammar/TAGS.md")
	if err != nil {
		t.Fatal(err)
	}
	tag := regexp.MustCompile(`@[a-z-]+`)
	for _, e := range readEntries(grammarFiles) {
		for _, used := range tag.FindAllString(expressions(e), -1) {
			if !strings.Contains(string(docs), "`"+used+"`") {
				t.Errorf("%s uses %s, which is not in TAGS.md", where(e), used)
			}
		}
	}
}

func TestGrammarLinesAreShort(t *testing.T) {
	const longest = 120
	paths, _ := fs.Glob(grammarFiles, "grammar/*/*.txt")
	for _, path := range paths {
		text, _ := grammarFiles.ReadFile(path)
		for i, line := range strings.Split(string(text), "\n") {
			if utf8.RuneCountInString(line) > longest {
				t.Errorf("%s:%d is longer than %d characters", path, i+1, longest)
			}
		}
	}
}

func TestAMistakeInTheGrammarNamesItsPlace(t *testing.T) {
	for text, want := range map[string]string{
		"pattern a\n  match x\npattern a\n  match y": "a.txt:3: a: the name is taken, at grammar/override/a.txt:1",
		"A = x\nA = y":                     "a.txt:2: A: the name is taken",
		"pattern a\n  match NOUN":          "a.txt:1: a: NOUN is not defined",
		"pattern a\n  match (x | y":        "brackets do not pair up",
		"pattern a\n  match x |":           "has an empty alternative",
		"pattern a\n  match x//y":          "has an empty item",
		"pattern a\n  match x ~ y":         "needs a number",
		"pattern a\n  match x {y}":         "is not after{, with{ or near{",
		"pattern a\n  match x\n  unles y":  "no known kind of line",
		"pattern a\n  about Nothing.":      "has nothing to match",
		"pattern a\n  signs b\n  points 1": "no signs in the group",
		"sign b.c\n  match x":              `needs one "points" line`,
		"A = x A\npattern a\n  match A":    "defined in terms of itself",
		"patern a":                         "starts no definition, pattern or sign",
	} {
		if got := compileError(text); !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func compileError(text string) (message string) {
	defer func() { message = fmt.Sprint(recover()) }()
	compile(fstest.MapFS{"grammar/override/a.txt": {Data: []byte(text)}})
	return ""
}
