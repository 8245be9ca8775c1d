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
	o := Origin{Root: path}
	for !textfile.Exists(filepath.Join(o.Root, ".git")) {
		if o.Root == filepath.Dir(o.Root) {
			return Origin{}, fmt.Errorf("%s is not in a git repository", m.Tilde(path))
		}
		o.Root = filepath.Dir(o.Root)
	}
	dir := filepath.Join(o.Root, ".git")
	dir = cmp.Or(pointedTo(dir, o.Root), dir)
	dir = cmp.Or(pointedTo(filepath.Join(dir, "commondir"), dir), dir)
	files := []string{filepath.Join(cmp.Or(m.Getenv("XDG_CONFIG_HOME"), m.Abs("~/.config")), "git", "config"), m.Abs("~/.gitconfig")}
	if global := m.Getenv("GIT_CONFIG_GLOBAL"); global != "" {
		files = []string{global}
	}
	settings := config.New()
	for _, file := range files {
		// The user's files only add insteadOf rules, and may use syntax that go-git does not know.
		_ = readSettings(file, settings)
	}
	if err := readSettings(filepath.Join(dir, "config"), settings); err != nil {
		return Origin{}, fmt.Errorf("cannot read the settings of the repository in %s; check them with `git config --list`", m.Tilde(o.Root))
	}
	if urls := settings.Section("remote").Subsection("origin").OptionAll("url"); len(urls) > 0 {
		o.Written, o.Address = urls[0], rewritten(urls[0], settings)
		if e, err := transport.NewEndpoint(o.Address); err == nil && e.Protocol == "file" && !strings.HasPrefix(o.Address, "file://") {
			m.Cwd = o.Root
			o.Address = m.Abs(o.Address)
		}
	}
	return o, nil
}

// pointedTo returns the folder that a .git or commondir file names, or "".
func pointedTo(file, from string) string {
	text, err := textfile.Read(file)
	if err != nil {
		return ""
	}
	dir := strings.TrimSpace(strings.TrimPrefix(string(text), "gitdir:"))
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(from, dir)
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
