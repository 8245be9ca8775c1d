package identity

import (
	"errors"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
)

const commandPrefix = "cmd:"

// FromCommand returns a local command's identity. The words are the executable
// and its resolved script or module, with forward slashes and the home folder as ~.
func FromCommand(words []string, qualifiers Qualifiers) Identity {
	if len(words) == 0 {
		return Identity{}
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quoteWord(word)
	}
	return Identity{kind: Command, base: strings.Join(quoted, " "), qualifiers: qualifiers.encode()}
}

// quoteWord quotes a word only if splitCommand could not read it back bare.
func quoteWord(word string) string {
	quoted := strconv.Quote(word)
	needsEscapes := quoted != `"`+word+`"`
	if word == "" || word[0] == '?' || strings.Contains(word, " ") || needsEscapes {
		return quoted
	}
	return word
}

// CommandLine returns a command identity as the registry's command field holds it.
func (id Identity) CommandLine() string {
	if id.qualifiers == "" {
		return id.base
	}
	return id.base + " ?" + id.qualifiers
}

// ParseCommand reads what CommandLine writes.
func ParseCommand(line string) (Identity, error) {
	words, query, err := splitCommand(line)
	if err != nil {
		return Identity{}, err
	}
	values, err := url.ParseQuery(query)
	if err != nil || len(words) == 0 {
		return Identity{}, errors.New("not a command such as: node ~/notes/server.js")
	}
	return FromCommand(words, firstValues(values)), nil
}

func splitCommand(line string) (words []string, query string, err error) {
	for line = strings.TrimLeft(line, " "); line != ""; line = strings.TrimLeft(line, " ") {
		var word string
		switch line[0] {
		case '?':
			return words, line[1:], nil
		case '"':
			quoted, err := strconv.QuotedPrefix(line)
			if err != nil {
				return nil, "", errors.New("the command has an unclosed quote")
			}
			word, _ = strconv.Unquote(quoted)
			line = line[len(quoted):]
		default:
			word, line, _ = strings.Cut(line, " ")
		}
		words = append(words, word)
	}
	return words, "", nil
}

// Words returns what FromCommand was given, or nil for another kind.
func (id Identity) Words() []string {
	if id.kind != Command {
		return nil
	}
	words, _, _ := splitCommand(id.base)
	return words
}

// RelativeTo writes an identity's paths inside project as ./path, which is how a
// project's own registry stores them. The project is written like the words of FromCommand.
func (id Identity) RelativeTo(project string) Identity { return id.rebase(project, ".") }

// ResolvedIn undoes RelativeTo.
func (id Identity) ResolvedIn(project string) Identity { return id.rebase(".", project) }

// AtHome writes an identity's paths inside the home folder with ~. A scan always does so, but a person may type them in full.
func (id Identity) AtHome(home string) Identity { return id.rebase(home, "~") }

// rebase moves the paths among a command's words, and those in the qualifier QualifierFolder.
func (id Identity) rebase(from, to string) Identity {
	if from == "" || to == "" {
		return id
	}
	from, to = filepath.ToSlash(from), filepath.ToSlash(to)
	move := func(paths []string) []string {
		for i, path := range paths {
			if path == from || strings.HasPrefix(path, from+"/") {
				paths[i] = to + path[len(from):]
			}
		}
		return paths
	}
	if id.kind == Command {
		id.base = FromCommand(move(id.Words()), nil).base
	}
	if strings.Contains(id.qualifiers, QualifierFolder+"=") {
		qualifiers := id.Qualifiers()
		qualifiers[QualifierFolder] = strings.Join(move(strings.Split(qualifiers[QualifierFolder], ",")), ",")
		id.qualifiers = qualifiers.encode()
	}
	return id
}
