package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/osfs"
	gogit "github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing/cache"
	rawconfig "github.com/go-git/go-git/v5/plumbing/format/config"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// ErrNoRepository means that a folder is not in a git repository, as opposed to one that cannot be read.
var ErrNoRepository = errors.New("is not in a git repository")

// ErrFormat means that a repository is sound, but stored in a way that only git itself reads.
var ErrFormat = errors.New("doorman cannot read its format")

// OpenCheckout opens the repository whose work tree holds a path, and returns that work tree's folder too.
func OpenCheckout(path string) (repo *gogit.Repository, root string, err error) {
	root, ok := checkoutOf(path)
	if !ok {
		return nil, "", fmt.Errorf("%s %w", path, ErrNoRepository)
	}
	repo, err = openGitDir(host.GitDir(root))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, gogit.ErrRepositoryNotExists) {
		return nil, "", fmt.Errorf("%s %w", path, ErrNoRepository)
	}
	if err != nil {
		return nil, "", fmt.Errorf("cannot open the git repository that holds %s: %w", path, err)
	}
	return repo, root, nil
}

func openGitDir(gitDir string) (*gogit.Repository, error) {
	if _, err := textfile.Read(filepath.Join(gitDir, "HEAD")); err != nil {
		return nil, err
	}
	common := host.CommonGitDir(gitDir)
	raw := rawconfig.New()
	if err := readSettings(filepath.Join(common, "config"), raw); err != nil && !errors.Is(err, fs.ErrNotExist) {
		// The parser's error would quote the file, which may hold a password.
		return nil, fmt.Errorf("%w: its settings do not parse; check them with `git config --list`", ErrFormat)
	}
	if err := checkFormat(raw); err != nil {
		return nil, err
	}
	files := regularFiles{dotgit.NewRepositoryFilesystem(osfs.New(gitDir), osfs.New(common))}
	// A clone made with --reference or --shared borrows objects from anywhere on the disk.
	options := filesystem.Options{AlternatesFS: osfs.New(filepath.VolumeName(common) + string(filepath.Separator))}
	storage := filesystem.NewStorageWithOptions(files, cache.NewObjectLRUDefault(), options)
	return gogit.Open(onDisk{Storage: storage, settings: usedSettings(raw), commonDir: common}, nil)
}

// checkFormat refuses the extensions that change how objects or references are stored.
func checkFormat(raw *rawconfig.Config) error {
	for _, extension := range raw.Section("extensions").Options {
		switch strings.ToLower(extension.Key) {
		case "noop", "noop-v1", "worktreeconfig", "partialclone", "preciousobjects", "relativeworktrees":
			continue
		case "objectformat", "refstorage":
			if extension.Value == "sha1" || extension.Value == "files" {
				continue
			}
		}
		return fmt.Errorf("%w: extensions.%s is %s", ErrFormat, extension.Key, extension.Value)
	}
	return nil
}

// usedSettings keeps the author and the origin. go-git refuses much else that git accepts, such as a negative refspec.
func usedSettings(raw *rawconfig.Config) *config.Config {
	settings := config.NewConfig()
	settings.User.Name = raw.Section("user").Option("name")
	settings.User.Email = raw.Section("user").Option("email")
	if urls := raw.Section("remote").Subsection("origin").OptionAll("url"); len(urls) > 0 {
		settings.Remotes["origin"] = &config.RemoteConfig{Name: "origin", URLs: []string{rewritten(urls[0], raw)}}
	}
	return settings
}

// onDisk is the storage of a checkout's repository.
type onDisk struct {
	*filesystem.Storage
	settings *config.Config
	// commonDir is the .git folder that its work trees share.
	commonDir string
}

func (d onDisk) Config() (*config.Config, error) { return d.settings, nil }

// regularFiles refuses to open a FIFO or a device, on which go-git would wait for ever.
type regularFiles struct{ billy.Filesystem }

func (f regularFiles) Open(name string) (billy.File, error) { return f.OpenFile(name, os.O_RDONLY, 0) }

func (f regularFiles) OpenFile(name string, flag int, mode fs.FileMode) (billy.File, error) {
	info, err := f.Stat(name)
	if err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil, &fs.PathError{Op: "open", Path: filepath.Join(f.Root(), name), Err: textfile.ErrNotRegular}
	}
	return f.Filesystem.OpenFile(name, flag, mode)
}
