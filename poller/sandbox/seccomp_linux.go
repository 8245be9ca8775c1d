package sandbox

import (
	"encoding/binary"
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"
)

// syscallFilter returns a seccomp program that refuses what namespaces and limits leave open.
func syscallFilter(noUnixSockets bool) ([]byte, error) {
	arch, known := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !known {
		return nil, fmt.Errorf("there is no system call filter for %s", runtime.GOARCH)
	}
	// These are offsets in struct seccomp_data.
	const number, architecture, firstArgument = 0, 4, 16
	const firstX32Call = 0x40000000
	refuse := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}
	allow := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	// The next instruction is skipped unless, or if, the loaded value is this one.
	ifIs := func(value uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: value, Jf: 1}
	}
	ifNot := func(value uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: value, Jt: 1}
	}

	program := []unix.SockFilter{
		load(architecture), ifNot(arch), refuse,
		load(number), {Code: unix.BPF_JMP | unix.BPF_JGE, K: firstX32Call, Jf: 1}, refuse,
	}
	for _, call := range []uint32{
		// The user's kernel keyring is inherited.
		unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
		// These hold memory that no process is charged for.
		unix.SYS_MEMFD_CREATE, unix.SYS_MEMFD_SECRET, unix.SYS_SHMGET, unix.SYS_MSGGET, unix.SYS_SEMGET,
		// These read the kernel's log, get round this filter, or are common ways to attack the kernel.
		unix.SYS_SYSLOG, unix.SYS_IO_URING_SETUP, unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD,
	} {
		program = append(program, ifIs(call), refuse)
	}
	// Other kinds of socket, such as a virtual machine's line to its host, ignore network namespaces.
	program = append(program, ifNot(unix.SYS_SOCKET), allow, load(firstArgument))
	if !noUnixSockets {
		program = append(program, ifIs(unix.AF_UNIX), allow)
	}
	for _, family := range []uint32{unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK} {
		program = append(program, ifIs(family), allow)
	}
	return binary.Append(nil, binary.NativeEndian, append(program, refuse))
}
