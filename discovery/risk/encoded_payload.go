package risk

import (
	"encoding/base64"
	"regexp"
	"strings"
	"sync"

	"github.com/doorman/doorman/internal/secrets"
)

var encodedPayload = Rule{
	ID: "encoded-payload", Severity: High, server: findEncodedPayloads,
	Title: "A command holds encoded text",
	Why: "Encoding hides what runs from whoever reads the config. Medium for a base64 argument that nothing is seen to run. " +
		"Hashes, paths and credentials are not reported.",
	Fix: "Decode it and read it, then write it out in the clear or remove the server.",
}

var decoding = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(?:base64\s+(?:-d|--decode)|xxd\s+-r)[^;&\n]*` + piped +
		`|\b(?:eval|exec|function|iex|invoke-expression)\b.*(?:base64\s+(?:-d|--decode)|atob\(|b64decode|frombase64string|["']base64["'])`)
})

func findEncodedPayloads(s *server) []Finding {
	for _, line := range s.shellText() {
		text := strings.ToLower(line.Reveal())
		if containsAny(text, "base64", "b64decode", "atob(", "xxd") && decoding().MatchString(text) {
			return []Finding{{Line: line.Line, Message: "the command decodes text and runs it"}}
		}
	}
	for _, c := range s.commands {
		for flag, value := range c.flags() {
			if oneOf(c.program, "pwsh", "powershell") && isEncodedCommandFlag(flag) {
				return []Finding{{Line: value.Line, Message: "PowerShell runs an encoded command"}}
			}
		}
	}
	previous := ""
	for _, arg := range s.Definition.Args {
		if isBase64Blob(arg.Reveal()) {
			if _, secret := secrets.InValue(previous, arg.Reveal()); !secret {
				return []Finding{{Severity: Medium, Line: arg.Line, Message: "an argument is a blob of base64: a payload, or a credential"}}
			}
		}
		previous = arg.Reveal()
	}
	return nil
}

// isEncodedCommandFlag takes any abbreviation of -EncodedCommand, as PowerShell does.
func isEncodedCommandFlag(flag string) bool {
	const inFull = "-encodedcommand"
	flag = strings.ToLower(flag)
	return flag == "-ec" || len(flag) > 1 && strings.HasPrefix(inFull, flag)
}

// isBase64Blob leaves out hashes and paths, which are valid base64 too.
func isBase64Blob(arg string) bool {
	const shortest = 40
	if len(arg) < shortest || consistsOf(strings.ToLower(arg), "0123456789abcdef") {
		return false
	}
	_, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(arg, "="))
	// Base64 has a slash in about 64 characters, and a path one in 12 or more often.
	likePath := strings.Count(arg, "/")*12 >= len(arg)
	return err == nil && secrets.TokenLike(arg) && !likePath
}
