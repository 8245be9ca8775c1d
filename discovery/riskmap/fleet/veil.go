package fleet

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/internal/wordlist"
)

// What stands where a name or a folder was.
const (
	hiddenName   = "hidden"
	hiddenFolder = "..."
)

// stockNames are given to accounts and machines by the million, and are also words in servers' names.
const stockNames wordlist.List = "root home user users admin administrator guest default public shared localhost local ubuntu debian node vscode " +
	"runner docker app dev test tmp work mcp server api git www web"

// A veil knows the words that would give a machine or its user away.
type veil struct {
	// people are the names of users and of the machine, and projects those of project folders.
	people, projects names
}

// names finds any of some names in text, whatever their case.
type names struct{ pattern *regexp.Regexp }

func newNames(all []string) names {
	var quoted []string
	for _, name := range all {
		if utf8.RuneCountInString(name) > 1 && !stockNames.Has(strings.ToLower(name)) {
			quoted = append(quoted, regexp.QuoteMeta(strings.ToValidUTF8(name, "")))
		}
	}
	if quoted == nil {
		return names{}
	}
	slices.Sort(quoted)
	pattern := regexp.MustCompile("(?i)" + strings.Join(slices.Compact(quoted), "|"))
	pattern.Longest()
	return names{pattern}
}

// hide replaces each name. A short one counts only as a word: mark is not in markdown.
func (n names) hide(text string) string {
	if n.pattern == nil {
		return text
	}
	const short = 5
	joined := func(left, right string) bool {
		before, _ := utf8.DecodeLastRuneInString(left)
		after, _ := utf8.DecodeRuneInString(right)
		return unicode.IsLetter(before) && unicode.IsLetter(after) && (unicode.IsUpper(before) || unicode.IsLower(after))
	}
	for _, at := range slices.Backward(n.pattern.FindAllStringIndex(text, -1)) {
		before, name, after := text[:at[0]], text[at[0]:at[1]], text[at[1]:]
		possessive := strings.HasPrefix(after, "s") && !joined("s", after[1:])
		if len(name) > short || !joined(before, name) && (possessive || !joined(name, after)) {
			text = before + hiddenName + after
		}
	}
	return text
}

// private reports whether text names a person, the machine or a place on its disk.
func (v veil) private(text string) bool {
	if plain, err := url.PathUnescape(text); err == nil {
		text = plain
	}
	return v.people.hide(text) != text || slices.ContainsFunc(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" ,=", r) }), onDisk)
}

// onDisk reports whether a word is or holds a path, as opposed to a package's name or a web address.
func onDisk(word string) bool {
	scheme, _, isURL := strings.Cut(strings.ToLower(word), "://")
	if isURL {
		return !slices.ContainsFunc([]string{"http", "https", "ws", "wss", "ssh", "git"}, func(s string) bool { return strings.HasSuffix(scheme, s) })
	}
	if word == "/c" || word == "/C" { // cmd's switch
		return false
	}
	return strings.IndexAny(word, "/.") == 0 || strings.ContainsAny(word, `\$%`) ||
		slices.ContainsFunc([]string{"~/", ":/", "@/", "./", "file:"}, func(mark string) bool { return strings.Contains(word, mark) })
}

// text returns a name or a version, or as much of it as is not private.
func (v veil) text(text string) string {
	if text = v.people.hide(text); v.private(text) {
		return hiddenName
	}
	return text
}

// identity returns id, or one that is like it but holds nothing private and stands for no other.
func (v veil) identity(id identity.Identity) identity.Identity {
	qualifiers := id.Qualifiers()
	for key, value := range qualifiers {
		if v.private(value) {
			qualifiers[key] = "~" + identity.Digest(value)
		}
	}
	digest := identity.Digest(id.Base().String())
	switch id.Kind() {
	case identity.Remote:
		if !v.private(id.String()) {
			return id
		}
		scheme, _, _ := strings.Cut(id.String(), "://")
		standIn, _ := identity.FromURL(scheme + "://" + v.text(strings.ReplaceAll(id.Host(), ":", "-")) + "/~" + digest)
		return standIn
	case identity.Package:
		ecosystem, name := id.Package()
		if shown := v.text(name); shown != name {
			name, qualifiers[hiddenName] = shown, digest
		}
		return identity.FromPackage(ecosystem, name, qualifiers)
	case identity.Command:
		words := id.Words()
		for i, word := range words {
			if words[i] = v.word(word, i == 0); words[i] != word {
				qualifiers[hiddenName] = digest
			}
		}
		return identity.FromCommand(words, qualifiers)
	default:
		return id
	}
}

// word keeps of a command's path only the name of the program or script, unless it is where programs are installed.
func (v veil) word(word string, program bool) string {
	hide := func(text string) string { return v.projects.hide(v.people.hide(text)) }
	installed := slices.ContainsFunc([]string{"/bin/", "/usr/bin/", "/usr/local/bin/", "/opt/homebrew/bin/", "/applications/", "c:/program files/"}, func(dir string) bool {
		return strings.HasPrefix(strings.ToLower(word), dir)
	})
	dir, file := path.Split(strings.ReplaceAll(word, `\`, "/"))
	script := slices.Contains(strings.Fields(".js .mjs .cjs .ts .mts .py .sh .rb .php .jar .dll .exe .ps1 .cmd .bat"), path.Ext(file))
	switch {
	case installed || file == word && word != "~":
		return hide(word)
	case script || program && path.Base(dir) == "bin": // any other name may be a folder's
		return hiddenFolder + "/" + hide(file)
	}
	return hiddenFolder
}
