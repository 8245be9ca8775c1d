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

// Names in lower case. The extension of a name such as .netrc is all of it.
var (
	sensitiveFolders    = []string{".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker", ".password-store", "secrets", ".secrets"}
	sensitivePrefixes   = []string{".env.", "id_rsa", "id_ed25519", "id_ecdsa", "id_dsa", "credentials.json", "secrets.json", "secrets.y"}
	sensitiveExtensions = []string{
		".env", ".envrc", ".pem", ".key", ".p12", ".pfx", ".jks", ".kdbx", ".tfstate", ".tfvars",
		".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials",
	}
	harmlessExtensions = []string{".example", ".sample", ".template", ".dist", ".pub"}
	generatedFolders   = []string{"node_modules", "venv", "vendor", "__pycache__", "dist", "build", "target"}
)

// A listing is the sensitive names in a folder. No file is opened to make it.
type listing struct {
	names   []string
	partial bool
}

// nameSensitiveFiles searches each root once, however many servers are given it.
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
			found := listings[roots[k].Dir]
			roots[k].Sensitive = found.names
			roots[k].Partial = found.partial
		}
	}
}

// dropSensitiveFiles forgets the names in the roots that a link takes where the scan may not go.
func (m *Map) dropSensitiveFiles(escapes func(path string) bool) {
	for i := range m.Servers {
		roots := m.Servers[i].Reach.Roots
		for k := range roots {
			if escapes(roots[k].Dir) {
				roots[k].Sensitive = nil
				roots[k].Partial = true
			}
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
			name := strings.ToLower(entry.Name())
			if isSensitive(name, entry.IsDir()) {
				if len(found.names) == maxNames {
					found.partial = true
					return found
				}
				found.names = append(found.names, secrets.Redact(rel))
				continue
			}
			if !entry.IsDir() || strings.HasPrefix(name, ".") || slices.Contains(generatedFolders, name) {
				continue
			}
			depth := strings.Count(rel[len(start):], "/")
			if len(queue) == maxFolders || depth >= maxDepth {
				found.partial = true
				continue
			}
			queue = append(queue, rel)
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
	protected := []string{"Desktop", "Documents", "Downloads", "Library", "Movies", "Music", "Pictures"}
	return slices.Contains(protected, top) || strings.HasPrefix(dir, "/Volumes/")
}

func isSensitive(name string, folder bool) bool {
	if folder {
		return slices.Contains(sensitiveFolders, name)
	}
	extension := path.Ext(name)
	if slices.Contains(harmlessExtensions, extension) {
		return false
	}
	return slices.Contains(sensitiveExtensions, extension) ||
		slices.ContainsFunc(sensitivePrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
