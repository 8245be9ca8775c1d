package launch

import (
	"slices"
	"strings"
	"unicode"
)

// neverTakeSpaces are programs whose first argument, if it holds a space, is several written as one.
var neverTakeSpaces = []string{"npx", "bunx", "pnpx", "npm", "pnpm", "yarn", "uvx", "uv", "pipx", "docker", "podman", "dnx", "wsl", "env"}

// splitJoinedWords undoes the common mistake of writing several words as one: ["npx -y files"] or ["npx", "-y files"].
func (p *process) splitJoinedWords(argv []string) []string {
	command, args := argv[0], argv[1:]
	if words := p.splitCommand(command); len(words) > 0 && words[0] != command {
		p.splitWords[command] = words
		return slices.Concat(words, args)
	}
	if len(args) == 0 || !slices.Contains(neverTakeSpaces, programName(command)) {
		return argv
	}
	joined := len(args) == 1 && strings.Contains(args[0], " ") || strings.HasPrefix(args[0], "-y ")
	if !joined {
		return argv
	}
	words := splitAtSpaces(args[0])
	p.splitWords[args[0]] = words
	return slices.Concat([]string{command}, words, args[1:])
}

// splitCommand splits a command line, keeping together a program whose path has spaces.
// It returns nil for one word, and for the path of a file that exists.
func (p *process) splitCommand(line string) []string {
	if !strings.ContainsFunc(line, unicode.IsSpace) || p.exists(p.resolvePath(line)) {
		return nil
	}
	words := splitAtSpaces(line)
	quoted := line[0] == '"' || line[0] == '\''
	if len(words) == 0 || quoted || !hasSlash(words[0]) {
		return words
	}
	n := wordsInProgramPath(words)
	return prepend(strings.Join(words[:n], " "), words[n:])
}

// wordsInProgramPath guesses how many words an unquoted path takes: two in `C:\Program Files\node.exe server.js`.
func wordsInProgramPath(words []string) int {
	n := 1
	for i := 1; i < len(words); i++ {
		pathEnd := words[n-1]
		complete := isWindowsProgram(pathEnd) || generalPurpose(programName(pathEnd))
		if complete || looksLikeArgument(words[i]) {
			break
		}
		if hasSlash(words[i]) || isWindowsProgram(words[i]) {
			n = i + 1
		}
	}
	return n
}

// looksLikeArgument reports whether a word cannot be the continuation of a path.
func looksLikeArgument(word string) bool {
	firstName, _, _ := strings.Cut(word, "/")
	return strings.HasPrefix(word, "-") || strings.ContainsAny(word, ":=@") || looksLikePath(word) || isMisplacedToken(firstName)
}

// splitAtSpaces splits a line at the spaces outside quotes. A backslash is
// plain, as on Windows, and so is an apostrophe inside a word.
func splitAtSpaces(line string) []string {
	var words []string
	var word strings.Builder
	var quote rune
	for _, r := range line {
		quoted := quote != 0
		switch {
		case quoted && r == quote:
			quote = 0
		case quoted:
			word.WriteRune(r)
		case r == '"', r == '\'' && word.Len() == 0:
			quote = r
		case !unicode.IsSpace(r):
			word.WriteRune(r)
		case word.Len() > 0:
			words = append(words, word.String())
			word.Reset()
		}
	}
	if quote != 0 { // it was never closed
		return append(words, strings.TrimSpace(word.String()))
	}
	if word.Len() > 0 {
		words = append(words, word.String())
	}
	return words
}

func prepend(word string, words []string) []string { return append([]string{word}, words...) }

// lastWord returns "" when there is none.
func lastWord(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}
