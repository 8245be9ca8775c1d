package scratch

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/launch/pkgindex"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/weburl"
)

// settingsFile is a package manager's file that a scratch home gets a copy of.
type settingsFile struct {
	// from is the user's file, and to its place in the scratch home.
	from, to string
	// clean takes the secrets out of its text.
	clean func(string) string
}

// settingsFiles lists the files to copy. Of several that go to one place, the last that exists wins.
func settingsFiles(m host.Machine) []settingsFile {
	files := []settingsFile{
		{from: pkgindex.UserNpmrc(m), to: ".npmrc", clean: func(text string) string { return npmRegistries(text, m) }},
		{from: "~/.yarnrc.yml", to: ".yarnrc.yml", clean: withoutTokens},
		{from: "~/.bunfig.toml", to: ".bunfig.toml", clean: withoutTokens},
		{from: pkgindex.UserUV(m), to: ".config/uv/uv.toml", clean: withoutTokens},
		{from: filepath.Join(pkgindex.ConfigHome(m), "go", "env"), to: ".config/go/env", clean: withoutTokens},
	}
	for _, path := range pkgindex.UserPip(m) {
		to := ".config/pip/pip.conf"
		if strings.HasPrefix(path, "~/.pip/") {
			to = strings.TrimPrefix(path, "~/")
		} else if filepath.Base(path) == "pip.ini" {
			to = ".config/pip/pip.ini"
		}
		files = append(files, settingsFile{from: path, to: to, clean: withoutTokens})
	}
	return files
}

func (h Home) copySettings(m host.Machine) error {
	for _, file := range settingsFiles(m) {
		text, err := pkgindex.Read(m, file.from)
		if err != nil {
			return err
		}
		if text == nil {
			continue
		}
		cleaned := weburl.WithoutLogins(file.clean(string(text)))
		if err := textfile.Write(filepath.Join(h.Dir, file.to), []byte(cleaned), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// npmRegistries keeps the lines of an .npmrc that say where registries are and how to reach them.
func npmRegistries(text string, m host.Machine) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		key, _, _ := strings.Cut(line, "=")
		key = strings.TrimSpace(key)
		if strings.HasSuffix(key, ":registry") || slices.Contains([]string{"registry", "cafile", "proxy", "https-proxy", "noproxy"}, key) {
			kept.WriteString(os.Expand(strings.TrimSpace(line), m.Getenv) + "\n")
		}
	}
	return kept.String()
}

func withoutTokens(text string) string {
	return regexp.MustCompile(`(?i)((?:token|password|authident)"?\s*[=:]\s*)("[^"\n]*"|'[^'\n]*'|\S+)`).ReplaceAllString(text, `$1""`)
}
