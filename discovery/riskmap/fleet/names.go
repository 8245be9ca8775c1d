package fleet

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// stockNames are given to accounts and machines by the million, and are also words in servers' names.
var stockNames = []string{
	"root", "home", "user", "users", "admin", "administrator", "guest", "default", "public", "shared", "localhost", "local",
	"ubuntu", "debian", "node", "vscode", "runner", "docker", "app", "dev", "test", "tmp", "work", "mcp", "server", "api",
	"git", "www", "web",
}

// privateNames finds any of some names in text, whatever their case.
type privateNames struct{ pattern *regexp.Regexp }

func newPrivateNames(all []string) privateNames {
	var quoted []string
	for _, name := range all {
		if utf8.RuneCountInString(name) > 1 && !slices.Contains(stockNames, strings.ToLower(name)) {
			quoted = append(quoted, regexp.QuoteMeta(strings.ToValidUTF8(name, "")))
		}
	}
	if quoted == nil {
		return privateNames{}
	}
	slices.Sort(quoted)
	pattern := regexp.MustCompile("(?i)" + strings.Join(slices.Compact(quoted), "|"))
	pattern.Longest()
	return privateNames{pattern}
}

// hide replaces each name. A short one counts only as a word: mark is in marksNotes, but not in markdown.
func (n privateNames) hide(text string) string {
	if n.pattern == nil {
		return text
	}
	const short = 5
	for _, at := range slices.Backward(n.pattern.FindAllStringIndex(text, -1)) {
		before, name, after := text[:at[0]], text[at[0]:at[1]], text[at[1]:]
		possessive := strings.HasPrefix(after, "s") && !sameWord("s", after[1:])
		wholeWord := !sameWord(before, name) && (possessive || !sameWord(name, after))
		if len(name) > short || wholeWord {
			text = before + hiddenName + after
		}
	}
	return text
}

// sameWord reports whether right goes on with the word that left ends in. In camelCase, a capital starts a new one.
func sameWord(left, right string) bool {
	last, _ := utf8.DecodeLastRuneInString(left)
	next, _ := utf8.DecodeRuneInString(right)
	return unicode.IsLetter(last) && unicode.IsLetter(next) && (unicode.IsUpper(last) || unicode.IsLower(next))
}
