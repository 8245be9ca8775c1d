package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// All that a box writes lies in one tmpfs, so that it has one cap and vanishes with the warden.
// The tmpfs covers the warden's /sys, which exists everywhere and holds nothing that a box shows.
const (
	stage   = "/sys"
	rootDir = stage + "/root"
	homeDir = stage + "/home"
	tempDir = stage + "/tmp"
	shmDir  = stage + "/shm"
)

// layOut builds the box's whole file system in rootDir, before any of its code has run.
func (w *warden) layOut() error {
	if w.guest == nobody {
		for _, folder := range append([]string{w.App, w.Image}, w.Writable...) {
			if err := handOver(folder); err != nil {
				return err
			}
		}
	}
	if err := w.mountStage(); err != nil {
		return err
	}
	base := rootDir
	if w.Image != "" {
		var err error
		base, err = w.overlay(w.Image, nil)
		if err != nil {
			return err
		}
	}
	if err := bind(base, rootDir); err != nil {
		return err
	}
	root, err := os.OpenRoot(rootDir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := w.writeSettings(root); err != nil {
		return err
	}
	if err := w.showWritable(root); err != nil {
		return err
	}
	if w.Image != "" {
		return w.share(root)
	}
	return w.showHost(root)
}

// mountStage makes the host read-only for the warden and for all that is bound from it, and mounts the tmpfs.
func (w *warden) mountStage() error {
	sealed := &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY, Propagation: unix.MS_PRIVATE}
	if err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, sealed); err != nil {
		return fmt.Errorf("cannot change mounts: %w", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("cannot mount /proc: %w", err)
	}
	options := fmt.Sprintf("mode=755,size=%d,nr_inodes=100000", w.Limits.Disk)
	if err := unix.Mount("tmpfs", stage, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, options); err != nil {
		return fmt.Errorf("cannot mount a tmpfs: %w", err)
	}
	for _, dir := range []string{rootDir, homeDir, homeDir + "/" + here.project, tempDir, shmDir} {
		if err := errors.Join(os.Mkdir(dir, 0o755), os.Chown(dir, w.guest, w.guest)); err != nil {
			return err
		}
	}
	if w.guest != nobody {
		return nil
	}
	// Root's bubblewrap may lie in a folder that is closed to others.
	closed := w.Bwrap
	w.Bwrap = stage + "/bwrap"
	return errors.Join(os.WriteFile(w.Bwrap, nil, 0o755), bind(closed, w.Bwrap))
}

// writeSettings gives the box its own users and name service, and the mount points that bubblewrap uses.
func (w *warden) writeSettings(root *os.Root) error {
	passwd, group, hosts := "", "", "127.0.0.1 localhost\n::1 localhost\n"
	for _, p := range []persona{here, elsewhere} {
		passwd += fmt.Sprintf("%s:x:%d:%[2]d::%s:/bin/sh\n", p.user, p.uid, p.home())
		group += fmt.Sprintf("%s:x:%d:\n", p.user, p.uid)
		hosts += "127.0.0.1 " + p.host + "\n"
	}
	resolver := "nameserver 127.0.0.1\n"
	if w.Online {
		// A machine may lack either file.
		hostsResolver, _ := os.ReadFile("/etc/resolv.conf")
		hostsHosts, _ := os.ReadFile("/etc/hosts")
		resolver = string(hostsResolver)
		hosts += string(hostsHosts)
	}
	// An image may have a link in any of these places.
	err := errors.Join(root.RemoveAll("proc"), root.RemoveAll("dev"))
	err = errors.Join(err, root.Mkdir("proc", 0o755), root.Mkdir("dev", 0o755), root.MkdirAll("etc", 0o755))
	for name, text := range map[string]string{
		"etc/passwd":        "root:x:0:0::/root:/bin/sh\n" + passwd,
		"etc/group":         "root:x:0:\n" + group,
		"etc/hosts":         hosts,
		"etc/resolv.conf":   resolver,
		"etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
	} {
		err = errors.Join(err, root.RemoveAll(name), root.WriteFile(name, []byte(text), 0o644))
	}
	return err
}

func (w *warden) showWritable(root *os.Root) error {
	mounts := []mount{
		{From: tempDir, At: "/tmp"},
		{From: homeDir, At: here.home()},
		{From: homeDir, At: elsewhere.home()},
		{From: homeDir + "/" + here.project, At: elsewhere.home() + "/" + elsewhere.project},
	}
	if w.App != "" {
		app, err := w.overlay(w.App, nil)
		if err != nil {
			return err
		}
		mounts = append(mounts, mount{From: app, At: AppDir})
	}
	for _, m := range mounts {
		if err := bindIn(root, m.From, m.At); err != nil {
			return err
		}
	}
	return nil
}

// showHost adds the host's files, and then makes them and the root read-only.
func (w *warden) showHost(root *os.Root) error {
	writable := []string{rootDir}
	for _, m := range w.Mounts {
		from := m.From
		if m.Own {
			var err error
			from, err = w.withoutCredentials(m.From)
			if err != nil {
				return err
			}
			writable = append(writable, rootDir+m.At)
		}
		if err := bindIn(root, from, m.At); err != nil {
			return err
		}
	}
	if err := w.share(root); err != nil {
		return err
	}
	for link, target := range w.Links {
		err := errors.Join(root.MkdirAll(filepath.Dir("."+link), 0o755), root.Symlink(target, "."+link))
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	for _, folder := range w.Folders {
		// The server says for itself if it misses one that cannot be made, such as one below /proc.
		_ = w.standIn(root, folder)
	}
	for _, dir := range writable {
		if err := unix.MountSetattr(unix.AT_FDCWD, dir, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
			return fmt.Errorf("cannot make %s read-only: %w", dir, err)
		}
	}
	return nil
}

// share shows the folders that the box may write to on the host.
func (w *warden) share(root *os.Root) error {
	for _, folder := range w.Writable {
		if err := bind(folder, folder); err != nil {
			return err
		}
		writable := &unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_RDONLY, Attr_set: unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV}
		if err := unix.MountSetattr(unix.AT_FDCWD, folder, 0, writable); err != nil {
			return fmt.Errorf("cannot make %s writable: %w", folder, err)
		}
		if err := bindIn(root, folder, folder); err != nil {
			return err
		}
	}
	return nil
}

// standIn puts an empty, writable folder at a path where the box has nothing.
func (w *warden) standIn(root *os.Root, at string) error {
	if _, err := root.Stat("." + at); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	dir, err := os.MkdirTemp(stage, "empty")
	if err != nil {
		return err
	}
	return errors.Join(os.Chmod(dir, 0o755), os.Chown(dir, w.guest, w.guest), bindIn(root, dir, at))
}

// withoutCredentials returns a view of the user's own code that the guest can read.
// A folder's is an overlay, through which its sockets and named pipes lead nowhere.
func (w *warden) withoutCredentials(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case isPrivateKey(path, fs.FileInfoToDirEntry(info)):
		return "", fmt.Errorf("%s is a private key", path)
	case info.Mode().IsRegular() && w.closed(info):
		return w.copyOf(path, info.Mode())
	case info.Mode().IsRegular():
		return path, nil
	case !info.IsDir():
		return "", fmt.Errorf("%s is neither a file nor a folder", path)
	}

	var hidden, closed []string
	_ = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		inDependencies := slices.ContainsFunc(strings.Split(filepath.Base(path)+"/"+name, "/"), holdsDependencies)
		if err != nil || name != "." && !inDependencies && (private(entry) || isPrivateKey(filepath.Join(path, name), entry)) {
			hidden = append(hidden, name)
			if entry != nil && entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		if info, err := entry.Info(); err == nil && w.closed(info) {
			closed = append(closed, name)
		}
		return nil
	})
	view, err := w.overlay(path, hidden)
	if err != nil {
		return "", err
	}
	for _, name := range closed {
		// This copies the file to the tmpfs. One that cannot be copied stays closed.
		_ = os.Lchown(filepath.Join(view, name), w.guest, w.guest)
	}
	return view, nil
}

// closed reports a file that doorman can read but the guest cannot.
func (w *warden) closed(info fs.FileInfo) bool {
	asOwner := info.Mode() >> 6 & 0o5
	return w.guest == nobody && info.Mode()&asOwner != asOwner
}

func (w *warden) copyOf(path string, mode fs.FileMode) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(stage, "copy")
	if err != nil {
		return "", err
	}
	copied := dir + "/file"
	return copied, errors.Join(os.WriteFile(copied, data, mode.Perm()), os.Chown(copied, w.guest, w.guest))
}

// overlay returns a view of a folder, less some of its entries, whose changes go to the tmpfs.
func (w *warden) overlay(folder string, hidden []string) (string, error) {
	lower, err := os.Open(folder)
	if err != nil {
		return "", err
	}
	defer lower.Close()
	dir, err := os.MkdirTemp(stage, "overlay")
	if err != nil {
		return "", err
	}
	upper, work, view := dir+"/upper", dir+"/work", dir+"/view"
	err = errors.Join(os.Mkdir(upper, 0o755), os.Chown(upper, w.guest, w.guest), os.Mkdir(work, 0o755), os.Mkdir(view, 0o755))
	for _, name := range hidden {
		// A device with the number 0 is how an overlay marks an entry as deleted.
		whiteout := filepath.Join(upper, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(whiteout), 0o755), unix.Mknod(whiteout, unix.S_IFCHR, 0))
	}
	if err == nil {
		options := fmt.Sprintf("userxattr,lowerdir=%s,upperdir=%s,workdir=%s", pathOf(lower), upper, work)
		err = unix.Mount("overlay", view, "overlay", unix.MS_NOSUID|unix.MS_NODEV, options)
	}
	if err != nil {
		return "", fmt.Errorf("cannot mount an overlay of %s: %w", folder, err)
	}
	return view, nil
}

// handOver gives a folder's files to nobody, so that a command can change them through an overlay.
// A folder is handed over once: after that a box may be swapping its folders for links.
func handOver(folder string) error {
	var stat unix.Stat_t
	if folder == "" || unix.Stat(folder, &stat) == nil && stat.Uid == nobody {
		return nil
	}
	return filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, nobody, nobody)
	})
}

// bindIn binds a file or folder at a path in the box, following no link that leads out of it.
func bindIn(root *os.Root, from, at string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	name := "." + at
	folder, flags := name, os.O_RDONLY
	if !info.IsDir() {
		folder, flags = filepath.Dir(name), os.O_RDONLY|os.O_CREATE
	}
	if err := root.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	target, err := root.OpenFile(name, flags, 0o644)
	if err != nil {
		return err
	}
	defer target.Close()
	return bind(from, pathOf(target))
}

func bind(from, at string) error {
	if err := unix.Mount(from, at, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
		return fmt.Errorf("cannot mount %s: %w", from, err)
	}
	return nil
}

// pathOf returns a path that leads to an open file, whatever its name holds.
func pathOf(file *os.File) string { return fmt.Sprint("/proc/self/fd/", file.Fd()) }
