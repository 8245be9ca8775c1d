package discovery

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charlievieth/fastwalk"

	"github.com/doorman/doorman/discovery/dossier"
	"github.com/doorman/doorman/internal/periodic"
)

type walkOptions struct {
	// onlyProjectConfigs leaves out the files that are configs only in a home folder, or in a copy of one.
	onlyProjectConfigs bool
	// avoid are the paths of folders to stay out of.
	avoid []string
}

// walk reads the configs below a folder. It follows a link only where a client would: as part of a config's own path.
func (s *scan) walk(ctx context.Context, root string, opts walkOptions) error {
	var mu sync.Mutex
	var found, strays []source
	keep := func(sources ...source) {
		mu.Lock()
		defer mu.Unlock()
		found = append(found, sources...)
		s.configsFound.Add(int64(len(sources)))
	}
	// fastwalk calls this from several goroutines, once for every file on the disk.
	visit := func(path string, item fs.DirEntry, err error) error {
		if err != nil {
			reportUnreadable(s.noteUnreadable, path, err)
			return nil
		}
		name := item.Name()
		if item.IsDir() {
			leftOut := isSkippedFolder(path, name) || slices.Contains(opts.avoid, path) || s.excluded.hide(path)
			if leftOut && path != root {
				return filepath.SkipDir
			}
			s.foldersWalked.Add(1)
			return ctx.Err()
		}
		if src, ok := recogniseStray(path); ok {
			mu.Lock()
			strays = append(strays, src)
			mu.Unlock()
		}
		if strings.HasSuffix(name, dossier.Suffix) {
			s.addDossier(path)
		} else if src, ok := recognise(path, !opts.onlyProjectConfigs); ok {
			keep(src)
		} else if item.Type()&fs.ModeSymlink != 0 {
			keep(sourcesBehindLink(path, name)...)
		}
		return nil
	}
	if err := fastwalk.Walk(&fastwalk.Config{}, root, visit); err != nil {
		return err
	}
	// No client reads the project files that a plugin's author left in it.
	if !inInstalledPlugin(root + "/") {
		leftByAuthor := func(src source) bool { return src.project != "" && inInstalledPlugin(src.path) }
		found = slices.DeleteFunc(found, leftByAuthor)
		strays = slices.DeleteFunc(strays, leftByAuthor)
	}
	byPath := func(a, b source) int { return cmp.Compare(a.path, b.path) }
	slices.SortFunc(found, byPath)
	slices.SortFunc(strays, byPath)
	s.add(found)
	s.addStrays(strays)
	return nil
}

const progressInterval = 250 * time.Millisecond

// reportProgress calls report at intervals until stop is called.
func (s *scan) reportProgress(report func(Progress)) (stop func()) {
	if report == nil {
		return func() {}
	}
	return periodic.Every(progressInterval, func() {
		report(Progress{Folders: int(s.foldersWalked.Load()), Configs: int(s.configsFound.Load())})
	})
}
