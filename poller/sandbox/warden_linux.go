package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// init is the entry point of the warden and of the proof. Being here, it works in any program that can make a box.
func init() {
	var err error
	switch {
	case len(os.Args) < 2:
		return
	case os.Args[0] == wardenName:
		err = serve(os.Args[1] == "true")
	case os.Args[0] == proofProgram:
		err = tryWalls(os.Args[1], os.Args[2:])
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// warden keeps one box.
type warden struct {
	plan
	// guest is the user and group that commands run as, in the warden's namespace.
	guest   int
	decoys  *decoyWatch
	network *networkWatch
}

// serve builds a box, and runs its commands until the line closes.
func serve(asRoot bool) error {
	// Anywhere else, its mounts and its signals to every process would hit the host.
	if os.Getpid() != 1 {
		return errors.New("only doorman starts a warden")
	}
	first, _, err := receive()
	if err != nil {
		return err
	}
	w := &warden{plan: *first.Plan}
	if asRoot {
		w.guest = nobody
	}
	failure := w.build()
	if err := cmp.Or(answer(reply{}, failure), failure); err != nil {
		return err
	}
	for {
		r, files, err := receive()
		if err != nil {
			return err
		}
		if r.Run == nil {
			continue
		}
		r.Run.Timeout = time.Duration(r.Nanoseconds)
		if err := answer(w.run(*r.Run, files)); err != nil {
			return err
		}
	}
}

func (w *warden) build() error {
	unix.Umask(0o022)
	// Files that doorman's own parent left open must not reach a command.
	if err := unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return fmt.Errorf("close_range: %w", err)
	}
	if err := w.layOut(); err != nil {
		return err
	}
	var err error
	w.decoys, err = watchDecoys(homeDir, w.guest)
	if err != nil {
		return fmt.Errorf("cannot watch the decoys: %w", err)
	}
	if w.Online {
		w.network = &networkWatch{resolver: noSocket, packets: noSocket}
		return w.hideAbstractSockets()
	}
	w.network, err = watchNetwork()
	if err != nil {
		return fmt.Errorf("cannot watch the network: %w", err)
	}
	return nil
}

// run runs a command, ends all that it started, and says what it did.
func (w *warden) run(c Command, files []int) (reply, error) {
	stdio, input := files[:3], files[3:]
	closeInput := func() {
		closeAll(input...)
		input = nil
	}
	defer closeInput()
	err := w.decoys.arm()
	pid := 0
	if err == nil {
		pid, err = w.startBwrap(c, stdio)
	}
	closeAll(stdio...)
	if err != nil {
		killAll()
		return reply{}, err
	}
	failure := w.supervise(pid, c.Timeout, closeInput)
	killAll()
	return reply{Failure: failure, Acts: append(w.decoys.acts(c.Phase), w.network.acts(c.Phase)...)}, nil
}

func closeAll(descriptors ...int) {
	for _, fd := range descriptors {
		_ = unix.Close(fd)
	}
}

// startBwrap starts bubblewrap with no environment, since a command can read that of its first process.
func (w *warden) startBwrap(c Command, stdio []int) (int, error) {
	filter, err := syscallFilter(w.NoUnixSockets)
	if err != nil {
		return 0, err
	}
	attr := &syscall.ProcAttr{Dir: "/", Sys: &syscall.SysProcAttr{}}
	if w.guest == nobody {
		attr.Sys.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	for _, fd := range stdio {
		// Programs expect standard files that block, and that they may open again as /dev/stdout and the like.
		_ = unix.SetNonblock(fd, false)
		var stat unix.Stat_t
		if unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFIFO {
			_ = unix.Fchown(fd, w.guest, w.guest)
		}
		attr.Files = append(attr.Files, uintptr(fd))
	}
	// bubblewrap waits for these two on descriptors 3 and 4, which gives the time to set its limits.
	for _, data := range [][]byte{[]byte(strings.Join(bwrapOptions(c), "\x00") + "\x00"), filter} {
		out, in, err := os.Pipe()
		if err != nil {
			return 0, err
		}
		defer out.Close()
		defer func() { go writeAndClose(in, data) }()
		attr.Files = append(attr.Files, out.Fd())
	}
	pid, err := syscall.ForkExec(w.Bwrap, append([]string{"bwrap", "--args", "3", "--"}, c.Argv...), attr)
	if err != nil {
		return 0, fmt.Errorf("cannot start bwrap: %w", err)
	}
	if err := limit(pid, w.Limits); err != nil {
		killAll()
		return 0, fmt.Errorf("cannot set limits: %w", err)
	}
	return pid, nil
}

// bwrapOptions mounts only on /proc and /dev, which no command can replace.
// A link on the way to any other mount point could lead bubblewrap out of the box.
func bwrapOptions(c Command) []string {
	who := here
	if c.Elsewhere {
		who = elsewhere
	}
	uid := strconv.Itoa(who.uid)
	options := []string{
		"--unshare-all", "--share-net", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--new-session", "--seccomp", "4",
		"--uid", uid, "--gid", uid, "--hostname", who.host,
		"--bind", rootDir, "/", "--proc", "/proc", "--dev", "/dev", "--bind", shmDir, "/dev/shm", "--remount-ro", "/dev",
		"--chdir", cmp.Or(c.Dir, who.home()+"/"+who.project),
		"--setenv", "USER", who.user, "--setenv", "LOGNAME", who.user, "--setenv", "LANG", "C.UTF-8",
		// Docker's client opens its logins even to print its version, which is no theft.
		"--setenv", "DOCKER_CONFIG", "/tmp/docker",
	}
	for _, pair := range c.Env {
		name, value, _ := strings.Cut(pair, "=")
		options = append(options, "--setenv", name, value)
	}
	return append(options, "--setenv", "HOME", cmp.Or(c.Home, who.home()))
}
