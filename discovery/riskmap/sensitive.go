package riskmap

import (
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/secrets"
)

// Bounds on the search of one root, which keep it a small part of a scan.
const (
	maxDepth   = 3
	maxFolders = 200
	maxNames   = 20
)

// A listing is the sensitive names in a folder. No file is opened to make it.
type listing struct {
	names   []string
	partial bool
}

func (m *Map) nameSensitiveFiles(machine host.Machine) {
	listings := map[string]*listing{}
	var searches errgroup.Group
	searches.SetLimit(runtime.GOMAXPROCS(0))
	for i := range m.Servers {
		for _, root := range m.Servers[i].Reach.Roots {
			if listings[root.Dir] == nil {
				found := new(listing)
				listings[root.Dir] = found
				searches.Go(func() error {
					*found = search(machine, root.Dir)
					return nil
				})
			}
		}
	}
	_ = searches.Wait()
	for i := range m.Servers {
		roots := m.Servers[i].Reach.Roots
		for k := range roots {
			roots[k].Sensitive, roots[k].Partial = listings[roots[k].Dir].names, listings[roots[k].Dir].partial
		}
	}
}

// search goes breadth first, so that what it leaves out is what lies deepest.
func search(machine host.Machine, root string) listing {
	start := "."
	// Of a root that holds the home folder, that is the part that matters.
	if rel, holdsHome := host.Within(root, machine.Home); holdsHome {
		start = filepath.ToSlash(rel)
	}
	found := listing{partial: start != "."}
	queue := []string{start}
	for next := 0; next < len(queue); next++ {
		dir := filepath.Join(root, queue[next])
		if !filepath.IsAbs(dir) || raisesPrompt(machine, dir) {
			found.partial = true
			continue
		}
		entries, err := os.ReadDir(dir)
		found.partial = found.partial || err != nil
		for _, entry := range entries {
			rel := path.Join(queue[next], entry.Name())
			switch name := strings.ToLower(entry.Name()); {
			case sensitive(name, entry.IsDir()) && len(found.names) == maxNames:
				found.partial = true
				return found
			case sensitive(name, entry.IsDir()):
				found.names = append(found.names, secrets.Redact(rel))
			case !entry.IsDir() || name[0] == '.' || slices.Contains([]string{"node_modules", "venv", "vendor", "__pycache__", "dist", "build", "target"}, name):
			case len(queue) == maxFolders || strings.Count(rel[len(start):], "/") >= maxDepth:
				found.partial = true
			default:
				queue = append(queue, rel)
			}
		}
	}
	return found
}

// raisesPrompt reports whether macOS would ask the user before it lists dir.
func raisesPrompt(machine host.Machine, dir string) bool {
	if machine.OS != "darwin" {
		return false
	}
	if _, here := host.Within(machine.Cwd, dir); here && machine.Cwd != machine.Home {
		return false
	}
	rel, _ := host.Within(machine.Home, dir)
	top, _, _ := strings.Cut(filepath.ToSlash(rel), "/")
	return slices.Contains([]string{"Desktop", "Documents", "Downloads", "Library", "Movies", "Music", "Pictures"}, top) || strings.HasPrefix(dir, "/Volumes/")
}

func sensitive(name string, folder bool) bool {
	if folder {
		return slices.Contains([]string{".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker", ".password-store", "secrets", ".secrets"}, name)
	}
	extension := path.Ext(name)
	if slices.Contains([]string{".example", ".sample", ".template", ".dist", ".pub"}, extension) {
		return false
	}
	return slices.Contains([]string{".env", ".envrc", ".pem", ".key", ".p12", ".pfx", ".jks", ".kdbx", ".tfstate", ".tfvars", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials"}, extension) ||
		slices.ContainsFunc([]string{".env.", "id_rsa", "id_ed25519", "id_ecdsa", "id_dsa", "credentials.json", "secrets.json", "secrets.y"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
