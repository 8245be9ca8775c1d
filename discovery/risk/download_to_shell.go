package risk

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
)

var downloadToShell = Rule{
	ID: "download-to-shell", Severity: Critical, server: findDownloadToShell,
	Title: "A download is run as code",
	Why:   "Whoever controls the address runs anything as you, at every start, and no version records what it was.",
	Fix:   "Download the script once, read it, and run the saved copy or a pinned package.",
}

// Parts of the patterns for shell text, which is in lower case.
const (
	downloader  = `\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod|downloadstring)(?:\.exe)?\b`
	interpreter = `(?:\S*/)?(?:(?:ba|z|da|k|a|fi)?sh|python[\d.]*|node|perl|ruby|php|pwsh|powershell|iex|invoke-expression)` +
		`(?:\.exe)?(?:$|[\s"');&|])`
	piped = `\|\s*(?:(?:\S*/)?(?:sudo|env)\s+(?:-\S+\s+|\w+=\S*\s+)*)?` + interpreter
)

var downloadRun = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		// curl … | sh
		downloader + `(?:[^;&\n]|&[^&\s])*?` + piped,
		// sh -c "$(curl …)"
		`(?:^|[\s;&"'])(?:` + interpreter + `|eval\s|source\s|\.\s)\s*(?:-\w+\s+)*["']?(?:<\(|\$\(|` + "`" + `)\s*` + downloader,
		// iex (irm …)
		`\b(?:iex|invoke-expression)\b[^;|\n]*` + downloader,
		// curl -o f … && sh f
		downloader + `[^;&|\n]*(?:\s-\w*o\s?|>|--output)[^;&|\n]*(?:;|&&)\s*(?:chmod\s|(?:ba|z)?sh\s)`,
	}, "|"))
})

func findDownloadToShell(s *server) []Finding {
	for _, line := range s.shellText() {
		text := strings.ToLower(line.Reveal())
		if containsAny(text, "curl", "wget", "iwr", "irm", "invoke-", "downloadstring") && downloadRun().MatchString(text) {
			return []Finding{{Line: cmp.Or(s.lineOf("://"), line.Line), Message: "the command downloads a script and runs it"}}
		}
	}
	return nil
}
