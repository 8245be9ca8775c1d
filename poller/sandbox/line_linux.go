package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"github.com/go-json-experiment/json"
	"golang.org/x/sys/unix"
)

const (
	// wardenName is the name under which doorman starts itself as a warden.
	wardenName = "doorman-sandbox-warden"
	// nobody is who a box runs as where doorman is root, whom no file mode or process limit would bind.
	nobody     = 65534
	maxMessage = 256 << 10
)

// wardenProcess is doorman's end of the line to a warden. Each message on it is one JSON value.
type wardenProcess struct {
	cmd  *exec.Cmd
	line *net.UnixConn
	log  tail
}

func startWarden(online bool) (*wardenProcess, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "line"), os.NewFile(uintptr(pair[1]), "line")
	defer ours.Close()
	defer theirs.Close()
	line, err := net.FileConn(ours)
	if err != nil {
		return nil, err
	}

	namespaces := &syscall.SysProcAttr{
		Setsid:      true,
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}
	if !online {
		namespaces.Cloneflags |= unix.CLONE_NEWNET
	}
	asRoot := os.Geteuid() == 0 && hasNobody()
	if asRoot {
		guest := syscall.SysProcIDMap{ContainerID: nobody, HostID: nobody, Size: 1}
		namespaces.UidMappings = append(namespaces.UidMappings, guest)
		namespaces.GidMappings = append(namespaces.GidMappings, guest)
		namespaces.GidMappingsEnableSetgroups = true
	}
	w := &wardenProcess{line: line.(*net.UnixConn)}
	w.cmd = &exec.Cmd{
		Path:        "/proc/self/exe",
		Args:        []string{wardenName, fmt.Sprint(asRoot)},
		Env:         []string{outerVariable},
		Stdin:       theirs,
		Stderr:      &w.log,
		SysProcAttr: namespaces,
	}
	if err := w.cmd.Start(); err != nil {
		// The path in the error is no help.
		return nil, errors.Join(errors.Unwrap(err), line.Close())
	}
	return w, nil
}

// hasNobody is false in a namespace of one user, as under `unshare -r`. The proof finds out whether that user is the real root.
func hasNobody() bool {
	ranges, _ := os.ReadFile("/proc/self/uid_map")
	for line := range bytes.Lines(ranges) {
		var first, outside, count uint64
		_, _ = fmt.Sscan(string(line), &first, &outside, &count)
		if first <= nobody && nobody < first+count {
			return true
		}
	}
	return false
}

func (w *wardenProcess) send(r request, files ...*os.File) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	var descriptors []int
	for _, file := range files {
		// Fd would make the file blocking, and Close could then no longer interrupt a write.
		raw, err := file.SyscallConn()
		if err != nil {
			return err
		}
		_ = raw.Control(func(fd uintptr) { descriptors = append(descriptors, int(fd)) })
	}
	var rights []byte
	if descriptors != nil {
		rights = unix.UnixRights(descriptors...)
	}
	_, _, err = w.line.WriteMsgUnix(data, rights, nil)
	runtime.KeepAlive(files)
	return err
}

func (w *wardenProcess) reply() (reply, error) {
	data := make([]byte, maxMessage)
	n, err := w.line.Read(data)
	if err != nil {
		w.close()
		lastWords, _, _ := bytes.Cut(w.log.end, []byte("\n"))
		return reply{}, fmt.Errorf("the sandbox ended (%s) %s", w.cmd.ProcessState, lastWords)
	}
	var r reply
	if err := json.Unmarshal(data[:n], &r); err != nil {
		return reply{}, err
	}
	if r.Error != "" {
		return r, errors.New(r.Error)
	}
	return r, nil
}

func (w *wardenProcess) kill() { _ = w.cmd.Process.Kill() }

// close returns once every process of the box is gone.
func (w *wardenProcess) close() {
	w.kill()
	_ = w.cmd.Wait()
	_ = w.line.Close()
}

// lineFD is the warden's end of the line: its standard input.
const lineFD = 0

// receive returns the warden's next request and the files that came with it, or io.EOF once doorman is gone.
func receive() (request, []int, error) {
	data, control := make([]byte, maxMessage), make([]byte, unix.CmsgSpace(4*4))
	n, controlSize, _, _, err := unix.Recvmsg(lineFD, data, control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return request{}, nil, err
	}
	if n == 0 {
		return request{}, nil, io.EOF
	}
	var files []int
	messages, _ := unix.ParseSocketControlMessage(control[:controlSize])
	if len(messages) > 0 {
		files, _ = unix.ParseUnixRights(&messages[0])
	}
	var r request
	err = json.Unmarshal(data[:n], &r)
	return r, files, err
}

// answer sends the warden's reply, with the error that it met, if any.
func answer(r reply, failure error) error {
	if failure != nil {
		r.Error = string(bytes.ToValidUTF8([]byte(failure.Error()), nil))
	}
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	_, err = unix.Write(lineFD, data)
	return err
}
