package agent

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/doorman/doorman/cmd/internal/agent/python"
	"github.com/doorman/doorman/internal/host"
)

// DefaultRoot is the policy root that a repository keeps for itself.
const DefaultRoot = ".agent-policy"

// Location names what to check, and against what.
type Location struct {
	Repo string
	// PolicyRoot defaults to DefaultRoot in Repo.
	PolicyRoot string
	// Profile defaults to the only one, else to the one named as Repo's folder is, else to "usea".
	Profile string
}

func (l Location) policyRoot() string {
	if l.PolicyRoot == "" {
		return filepath.Join(l.Repo, DefaultRoot)
	}
	return l.PolicyRoot
}

// Workspace is a repository and the profile that it is held to. It remembers
// the Python that it has read, so open one for each run.
type Workspace struct {
	// Profile is the profile's name.
	Profile string

	machine host.Machine
	repo    folder
	// root is the policy root.
	root    folder
	profile profile
	// modules holds the Python files by their paths, and nil for one that does not exist.
	modules map[string]*python.Module
}

// Open opens both folders and reads the profile.
func Open(m host.Machine, at Location) (*Workspace, error) {
	repo, err := openRepo(at)
	if err != nil {
		return nil, err
	}
	root, err := openRoot(repo, at)
	if err != nil {
		err = fmt.Errorf("cannot open the policy root %s: %w; run `doorman agent init`, or name it with --policy-root",
			at.policyRoot(), errors.Unwrap(err))
		return nil, errors.Join(err, repo.Close())
	}
	return OpenRoots(m, repo, root, at.Profile)
}

func openRepo(at Location) (*os.Root, error) {
	repo, err := os.OpenRoot(at.Repo)
	if err != nil {
		return nil, fmt.Errorf("cannot open the repository %s: %w", at.Repo, errors.Unwrap(err))
	}
	return repo, nil
}

// openRoot opens the default policy root through the repository, so that a symlink in its place cannot lead out.
func openRoot(repo *os.Root, at Location) (*os.Root, error) {
	if at.PolicyRoot == "" {
		return OpenFolder(repo, DefaultRoot)
	}
	return os.OpenRoot(at.PolicyRoot)
}

// OpenFolder is Root.OpenRoot, which by itself would wait forever on a FIFO.
func OpenFolder(root *os.Root, name string) (*os.Root, error) {
	if info, err := root.Stat(name); err == nil && !info.IsDir() {
		return nil, &os.PathError{Op: "open", Path: name, Err: errors.New("not a folder")}
	}
	return root.OpenRoot(name)
}

// OpenRoots is Open for a caller that has confined the folders itself. It takes over closing them.
func OpenRoots(m host.Machine, repo, policyRoot *os.Root, profile string) (*Workspace, error) {
	w := newWorkspace(m, repo, policyRoot, profile)
	if err := w.loadProfile(); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

func newWorkspace(m host.Machine, repo, root *os.Root, profile string) *Workspace {
	return &Workspace{Profile: profile, machine: m, repo: folder{repo}, root: folder{root}, modules: map[string]*python.Module{}}
}

// Close releases the folders.
func (w *Workspace) Close() error { return errors.Join(w.repo.Close(), w.root.Close()) }

// namedModule returns a Python file that the profile names, and so must exist.
func (w *Workspace) namedModule(name string) (*python.Module, error) {
	file, err := pathInside(".", name)
	if err != nil {
		return nil, err
	}
	m, err := w.module(file)
	if m == nil && err == nil {
		return nil, w.noSuchTarget(file)
	}
	return m, err
}

func (w *Workspace) noSuchTarget(file string) error {
	return violationf("%s does not exist; correct target_file in the profile", w.repo.path(file))
}

// module returns nil for a file that the repository does not have.
func (w *Workspace) module(file string) (*python.Module, error) {
	if m, ok := w.modules[file]; ok {
		return m, nil
	}
	text, err := w.repo.readText(file)
	if isMissing(err) || errors.Is(err, syscall.ENOTDIR) {
		w.modules[file] = nil
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	m, err := python.Parse(file, text)
	if err != nil {
		return nil, err
	}
	w.modules[file] = m
	return m, nil
}
