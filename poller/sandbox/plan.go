package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// plan is a [Spec] with every path resolved, for the warden to build.
type plan struct {
	Bwrap      string
	App, Image string
	// Mounts has each folder before those inside it.
	Mounts []mount
	// Links maps the path of a symbolic link to its text.
	Links                   map[string]string
	Folders, Writable, Path []string
	// Env is what every command gets.
	Env []string
	// NoUnixSockets is set for an online box where nothing else keeps it from the host's abstract ones.
	Online, NoUnixSockets bool
	Limits                Limits
}

// mount shows a file or folder of the host, read-only.
type mount struct {
	From, At string
	// Own marks the user's own code: its credential files are left out, and the rest is readable whatever its mode.
	Own bool
}

// systemPaths are the patterns of what a box has of the host's system.
// They leave out /usr/local/etc and /usr/src, where settings and checkouts are kept.
func systemPaths() []string {
	paths := []string{
		"/etc/alternatives", "/etc/ld.so.cache", "/etc/os-release", "/etc/protocols", "/etc/services", "/etc/java*",
		"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/ca-certificates",
	}
	for _, prefix := range []string{"/", "/usr/", "/usr/local/"} {
		paths = append(paths, prefix+"bin", prefix+"sbin", prefix+"lib", prefix+"lib32", prefix+"lib64")
	}
	return append(paths, "/usr/libexec", "/usr/include", "/usr/share", "/usr/local/libexec", "/usr/local/include", "/usr/local/share")
}

func (s *Sandbox) plan(ctx context.Context, spec Spec) (plan, error) {
	p := plan{Bwrap: s.bwrap, App: spec.App, Image: spec.Image, Writable: spec.Writable, Links: map[string]string{}, Limits: Limits{
		Memory:    cmp.Or(spec.Limits.Memory, 2<<30),
		Disk:      cmp.Or(spec.Limits.Disk, 512<<20),
		Processes: cmp.Or(spec.Limits.Processes, 256),
	}}
	systemPath := []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"}
	if spec.Image != "" && len(spec.Programs)+len(spec.Mounts)+len(spec.Folders) > 0 {
		return plan{}, errors.New("a box with an image takes none of the host's programs or files")
	}
	for _, path := range slices.Concat([]string{spec.App, spec.Image}, spec.Mounts, spec.Writable) {
		if err := s.checkShown(path); err != nil {
			return plan{}, err
		}
	}
	if spec.Image == "" {
		for _, pattern := range systemPaths() {
			p.showAll("/", pattern)
		}
	}
	if spec.Online {
		p.goOnline(s.machine)
	}
	folders, err := s.addPrograms(ctx, &p, spec.Programs)
	if err != nil {
		return plan{}, err
	}
	for _, path := range spec.Mounts {
		resolved, err := p.follow(path)
		if err != nil {
			return plan{}, err
		}
		p.Mounts = append(p.Mounts, mount{From: resolved, At: resolved, Own: true})
	}
	for _, path := range spec.Folders {
		resolved, err := p.follow(path)
		if err != nil {
			return plan{}, err
		}
		p.Folders = append(p.Folders, resolved)
	}
	slices.SortStableFunc(p.Mounts, func(a, b mount) int { return strings.Compare(a.At, b.At) })
	p.Mounts = slices.Compact(p.Mounts)
	// A system folder keeps its place, where it cannot shadow a program from elsewhere.
	folders = slices.DeleteFunc(folders, func(folder string) bool { return slices.Contains(systemPath, folder) })
	p.Path = slices.Concat(slices.Compact(folders), systemPath)
	return p, nil
}

// addPrograms shows programs, and returns their folders.
func (s *Sandbox) addPrograms(ctx context.Context, p *plan, names []string) ([]string, error) {
	first := len(p.Mounts)
	var folders []string
	for _, name := range names {
		program, err := s.find(ctx, name, folders)
		if err != nil {
			return nil, err
		}
		p.showProgram(program)
		folders = append(folders, filepath.Dir(program))
	}
	for i := first; i < len(p.Mounts); i++ {
		// A runtime that was installed under a strict umask is closed to others.
		info, err := os.Stat(p.Mounts[i].From)
		p.Mounts[i].Own = err == nil && info.Mode()&0o004 == 0
	}
	return folders, nil
}

// checkShown refuses a path that no box may be built from.
func (s *Sandbox) checkShown(path string) error {
	if path == "" {
		return nil
	}
	if !filepath.IsAbs(path) {
		return fmt.Errorf("%s is not an absolute path", path)
	}
	if _, holdsHome := host.Within(textfile.Resolved(path), textfile.Resolved(s.machine.Home)); holdsHome {
		return fmt.Errorf("%s holds the home folder, which a sandbox never shows", path)
	}
	return nil
}

// showAll shows whatever matches a pattern in a folder, with the links that lead there.
func (p *plan) showAll(folder, pattern string) {
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(folder)
	matches, _ := filepath.Glob(filepath.Join(literal, pattern))
	for _, match := range matches {
		p.show(match)
	}
}

// show shows a path if it exists, with the links that lead there.
func (p *plan) show(path string) {
	resolved, err := p.follow(path)
	if err != nil {
		return
	}
	shown := slices.ContainsFunc(p.Mounts, func(m mount) bool { return strings.HasPrefix(resolved+"/", m.At+"/") })
	if !shown {
		p.Mounts = append(p.Mounts, mount{From: resolved, At: resolved})
	}
}

// follow resolves an absolute path, and notes each link on the way.
// A virtual environment, for one, works only if its python is reached through its links.
func (p *plan) follow(path string) (string, error) {
	// This also rules out a loop.
	if _, err := os.Stat(path); err != nil {
		return "", err
	}
	resolved := "/"
	rest := strings.Split(path, "/")
	for len(rest) > 0 {
		next := filepath.Join(resolved, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil {
			resolved = next
			continue
		}
		p.Links[next] = target
		rest = append(strings.Split(target, "/"), rest...)
		if filepath.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved, nil
}
