package git

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"
	"github.com/go-git/go-git/v5/plumbing/transport"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// Origin is where a checkout came from. Its addresses may hold a password.
type Origin struct {
	// Root is the checkout's folder.
	Root string
	// Written is the origin remote's address, and Address the same after git's
	// insteadOf rules. Both are "" if there is no such remote.
	Written, Address string
}

// OriginOf reads the settings of the checkout that holds a path, and nothing
// else of it, so that sparse and partial checkouts work too.
func OriginOf(m host.Machine, path string) (Origin, error) {
	root, ok := checkoutOf(path)
	if !ok {
		return Origin{}, fmt.Errorf("%s %w", m.Tilde(path), ErrNoRepository)
	}
	settings := config.New()
	for _, file := range userSettingsFiles(m) {
		// The user's files only add insteadOf rules, and may use syntax that go-git does not know.
		_ = readSettings(file, settings)
	}
	if err := readSettings(filepath.Join(host.CommonGitDir(host.GitDir(root)), "config"), settings); err != nil {
		return Origin{}, fmt.Errorf("cannot read the settings of the repository in %s; check them with `git config --list`", m.Tilde(root))
	}
	urls := settings.Section("remote").Subsection("origin").OptionAll("url")
	if len(urls) == 0 {
		return Origin{Root: root}, nil
	}
	address := rewritten(urls[0], settings)
	if isPath(address) {
		m.Cwd = root
		address = m.Abs(address)
	}
	return Origin{Root: root, Written: urls[0], Address: address}, nil
}

// checkoutOf returns the nearest folder, from path upwards, that has a .git.
func checkoutOf(path string) (string, bool) {
	for !textfile.Exists(filepath.Join(path, ".git")) {
		if path == filepath.Dir(path) {
			return "", false
		}
		path = filepath.Dir(path)
	}
	return path, true
}

func userSettingsFiles(m host.Machine) []string {
	if global := m.Getenv("GIT_CONFIG_GLOBAL"); global != "" {
		return []string{global}
	}
	configHome := cmp.Or(m.Getenv("XDG_CONFIG_HOME"), m.Abs("~/.config"))
	return []string{filepath.Join(configHome, "git", "config"), m.Abs("~/.gitconfig")}
}

func isPath(address string) bool {
	endpoint, err := transport.NewEndpoint(address)
	return err == nil && endpoint.Protocol == "file" && !strings.HasPrefix(address, "file://")
}

func readSettings(file string, into *config.Config) error {
	text, err := textfile.Read(file)
	if err != nil {
		return err
	}
	return config.NewDecoder(bytes.NewReader(text)).Decode(into)
}

// rewritten applies the longest insteadOf rule that matches.
func rewritten(address string, settings *config.Config) string {
	result, longest := address, 0
	for _, rule := range settings.Section("url").Subsections {
		for _, prefix := range rule.OptionAll("insteadOf") {
			if rest, ok := strings.CutPrefix(address, prefix); ok && len(prefix) > longest {
				result, longest = rule.Name+rest, len(prefix)
			}
		}
	}
	return result
}
