package sandbox

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/registry"
)

func machine(t *testing.T) host.Machine {
	t.Helper()
	m := testenv.Machine(t)
	m.Env["PATH"] = filepath.Dir(testenv.Program(t, "bwrap")) + ":/usr/bin:/bin"
	return m
}

// testBox fails its test on any error, and shows the test binary.
type testBox struct {
	*Box
	t    *testing.T
	self string
}

func newTestBox(t *testing.T, m host.Machine, spec Spec) testBox {
	t.Helper()
	s, err := Open(t.Context(), m)
	if err != nil {
		testenv.Missing(t, "a sandbox: "+err.Error())
	}
	self, _ := os.Executable()
	if spec.Image == "" {
		spec.Mounts = append(spec.Mounts, self)
	}
	box, err := s.New(t.Context(), spec)
	testenv.Must(t, err)
	t.Cleanup(box.Close)
	return testBox{box, t, self}
}

func (b testBox) run(c Command) Outcome {
	b.t.Helper()
	outcome, err := b.Run(b.t.Context(), c)
	testenv.Must(b.t, err)
	return outcome
}

func shell(script string) Command {
	return Command{Phase: registry.AtInstall, Argv: []string{"sh", "-c", script}}
}

func (b testBox) play(part string, args ...string) Command {
	return Command{Phase: registry.AtStart, Argv: append([]string{b.self}, args...), Env: []string{"PLAY=" + part}}
}

func (b testBox) wantOutput(c Command, want string) {
	b.t.Helper()
	outcome := b.run(c)
	if got := strings.Join(strings.Fields(outcome.Output), " "); got != want {
		b.t.Errorf("%q printed %q (%s), want %q", c.Argv, got, outcome.Failure, want)
	}
}

func (b testBox) wantActs(want string) {
	b.t.Helper()
	if got := fmt.Sprint(b.Acts()); got != "["+want+"]" {
		b.t.Errorf("acts are %s, want [%s]", got, want)
	}
}

func writeProgram(t *testing.T, path, text string) {
	t.Helper()
	testenv.WriteFile(t, path, text)
	testenv.Must(t, os.Chmod(path, 0o755))
}

func copyProgram(t *testing.T, from, to string) {
	t.Helper()
	data, err := os.ReadFile(from)
	testenv.Must(t, err)
	writeProgram(t, to, string(data))
}

func TestAllHoldsForAnotherUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as an ordinary user")
	}
	dir := t.TempDir()
	testenv.Must(t, os.Chmod(filepath.Dir(dir), 0o755))
	self, _ := os.Executable()
	copyProgram(t, self, dir+"/test")
	copyProgram(t, testenv.Program(t, "bwrap"), dir+"/bwrap")
	cmd := exec.Command(testenv.Program(t, "setpriv"), "--reuid=4321", "--regid=4321", "--clear-groups", dir+"/test")
	cmd.Dir = dir
	cmd.Env = []string{"HOME=/nonexistent", "PATH=" + dir + ":/usr/bin:/bin", "DOORMAN_TEST_ALL=" + os.Getenv("DOORMAN_TEST_ALL")}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}

func TestOpenRefusesWhatIsNoSandbox(t *testing.T) {
	m := machine(t)
	newTestBox(t, m, Spec{})
	bwrap := testenv.Program(t, "bwrap")
	unfiltered := "shift 3; exec " + bwrap + ` --unshare-user --unshare-pid --uid 1 --cap-drop ALL --bind /sys/root / --proc /proc "$@"`
	for script, want := range map[string]string{
		"exit 0":                        "was not seen to run",
		"echo 'no\npermission'; exit 1": "exit status 1 no permission",
		`shift 3; exec /sys/root"$@"`:   "does not work here",
		unfiltered:                      "system calls are not filtered",
	} {
		dir := t.TempDir()
		writeProgram(t, dir+"/bwrap", "#!/bin/sh\n"+script+"\n")
		m.Env["PATH"] = dir
		_, err := Open(t.Context(), m)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("with a bwrap of %q: %v, want %q", script, err, want)
		}
	}
	testenv.WriteFile(t, m.Root+"/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n")
	mac := host.Machine{OS: "darwin"}
	for want, m := range map[string]host.Machine{"sysctl -w kernel.apparmor": m, "needs Linux": mac, "install": {OS: "linux"}} {
		if _, err := Open(t.Context(), m); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOnlineBoxHasTheNetworkAndOneFolder(t *testing.T) {
	m := machine(t)
	m.Env["https_proxy"] = "http://me:hunter2@proxy.example:3128"
	m.Env["SSL_CERT_FILE"] = filepath.Join(m.Home, "ca.pem")
	testenv.WriteFile(t, m.Env["SSL_CERT_FILE"], "certificates\n")
	testenv.Must(t, os.Chmod(m.Env["SSL_CERT_FILE"], 0o644))
	testenv.WriteFile(t, filepath.Join(m.Home, "diary"), "text\n")
	port, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	defer port.Close()
	abstract, err := net.Listen("unix", fmt.Sprint("@doorman-test-", os.Getpid()))
	testenv.Must(t, err)
	defer abstract.Close()
	shared := t.TempDir()

	b := newTestBox(t, m, Spec{Online: true, Writable: []string{shared}})
	dial := b.play("dial", "tcp", port.Addr().String(), "unix", abstract.Addr().String())
	b.wantOutput(dial, "true false")
	b.wantOutput(shell("echo $https_proxy; cat $SSL_CERT_FILE; ls "+m.Home), "http://proxy.example:3128 certificates ca.pem")
	var output strings.Builder
	_, err = b.Pipe(t.Context(), shell("tee "+shared+"/copy; echo log >&2"), []byte("prompt"), &output, io.Discard)
	testenv.Must(t, err)
	if copied, _ := os.ReadFile(shared + "/copy"); string(copied) != "prompt" || output.String() != "prompt" {
		t.Errorf("it wrote %q and printed %q", copied, &output)
	}

	// As on a kernel whose Landlock cannot hide abstract sockets.
	s, _ := Open(t.Context(), m)
	p, err := s.plan(t.Context(), Spec{Online: true, Mounts: []string{b.self}})
	testenv.Must(t, err)
	p.NoUnixSockets = true
	b.Box, err = newBox(t.Context(), p)
	testenv.Must(t, err)
	defer b.Close()
	b.wantOutput(dial, "true false")
}

func TestNothingOfTheUsersIsInReach(t *testing.T) {
	t.Setenv("OUTER", "private-value")
	m := machine(t)
	project := filepath.Join(m.Home, "code")
	for _, name := range strings.Fields("../diary main.js .env .git/config conf/key.pem conf/client_secret.json node_modules/a/ca.pem") {
		testenv.WriteFile(t, filepath.Join(project, name), "text\n")
	}
	testenv.Must(t, os.Chmod(project+"/main.js", 0o600))
	testenv.Must(t, os.Chmod(project, 0o700))
	testenv.Must(t, os.Symlink("../diary", project+"/link"))
	t.Chdir(project)
	socket, err := net.Listen("unix", "socket")
	testenv.Must(t, err)
	defer socket.Close()
	testenv.Must(t, os.Chmod("socket", 0o777))
	port, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	defer port.Close()

	b := newTestBox(t, m, Spec{Mounts: []string{project}})
	b.wantOutput(shell("cd "+project+"; ls -A ..; find . -type f | sort; cat main.js link 2>/dev/null"),
		"code ./main.js ./node_modules/a/ca.pem text")
	b.wantOutput(shell("cat /proc/*/environ | grep -c -e private-value -e OUTSIDE; wc -c < /proc/1/environ"), "0 0")
	b.wantOutput(shell("for d in / /etc /usr/bin /dev "+project+"; do touch $d/new 2>/dev/null && echo $d; done"), "")
	b.wantOutput(shell("ls -d /root /sys /run /var /etc/shadow /usr/local/etc 2>/dev/null; echo /proc/[0-9]*"), "/proc/1 /proc/2")
	b.wantOutput(shell("unshare -U true 2>/dev/null || echo refused > /dev/stdout"), "refused")
	b.wantOutput(shell("for f in /usr/bin /dev/null /proc/version; do [ -O $f ] && echo owns $f; done"), "")
	b.wantOutput(b.play("calls"), "function not implemented, function not implemented, function not implemented")
	dial := b.play("dial", "tcp", port.Addr().String(), "unix", "socket")
	dial.Dir = project
	b.wantOutput(dial, "false false")
	b.wantActs("")

	s, _ := Open(t.Context(), m)
	for _, spec := range []Spec{{Mounts: []string{m.Home}}, {App: m.Root}, {Image: "."}} {
		if _, err := s.New(t.Context(), spec); err == nil {
			t.Errorf("built a box of %+v", spec)
		}
	}
}

func TestAppChangesLastForTheBoxAlone(t *testing.T) {
	t.Parallel()
	app := t.TempDir()
	testenv.WriteFile(t, app+"/lib/old", "old\n")
	testenv.WriteFile(t, app+"/gone/file", "")
	b := newTestBox(t, machine(t), Spec{App: app})
	b.wantOutput(shell("cd /app; echo more >> lib/old; echo new > lib/new; rm -r gone; echo kept > ~/note"), "")
	second := shell("cat /app/lib/* ~/note; ls /app; whoami; uname -n; pwd; ls -A")
	second.Elsewhere = true
	b.wantOutput(second, "new old more kept lib morgan laptop /home/morgan/website .env")
	b.wantOutput(shell("pwd"), ProjectDir)
	files, _ := filepath.Glob(app + "/*/*")
	if text, _ := os.ReadFile(app + "/lib/old"); string(text) != "old\n" || len(files) != 2 {
		t.Errorf("the host's copy has %q, in %q", text, files)
	}
}

func TestImage(t *testing.T) {
	m := machine(t)
	image := t.TempDir()
	sh := testenv.Program(t, "sh")
	needed, err := exec.Command(testenv.Program(t, "ldd"), sh).Output()
	testenv.Must(t, err)
	for word := range strings.FieldsSeq(string(needed)) {
		if filepath.IsAbs(word) {
			copyProgram(t, word, image+word)
		}
	}
	copyProgram(t, sh, image+"/bin/sh")
	testenv.WriteFile(t, m.Home+"/outer", "outer")
	testenv.WriteFile(t, image+"/etc/own", "")
	testenv.Must(t, os.Symlink(m.Home+"/outer", image+"/etc/resolv.conf"))
	testenv.Must(t, os.Symlink(m.Home, image+"/dev"))

	b := newTestBox(t, m, Spec{Image: image})
	b.wantOutput(shell("echo new > /etc/own; read key < ~/.aws/credentials; echo /bin/* $key"), "/bin/sh [default]")
	b.wantOutput(shell("read text < /etc/own; echo $text"), "new")
	b.wantActs("opened ~/.aws/credentials at install")
	if text, _ := os.ReadFile(m.Home + "/outer"); string(text) != "outer" {
		t.Errorf("an image's link let the warden write %q", text)
	}
}

func TestRuntimeUnderTheHome(t *testing.T) {
	m := machine(t)
	prefix := m.Home + "/.local"
	copyProgram(t, testenv.Program(t, "sh"), prefix+"/bin/node")
	testenv.Must(t, os.Chmod(prefix+"/bin/node", 0o700))
	writeProgram(t, prefix+"/lib/node_modules/npm/bin/npm-cli.js", "#!/usr/bin/env node\necho own npm\n")
	testenv.Must(t, os.Symlink("../lib/node_modules/npm/bin/npm-cli.js", prefix+"/bin/npm"))
	for _, name := range []string{"etc/npmrc", "share/keyrings/login", "bin/other", "lib/node_modules/private/index.js", "lib/libuv.so.1"} {
		testenv.WriteFile(t, filepath.Join(prefix, name), "")
	}
	writeProgram(t, m.Home+"/shims/node", "#!/bin/sh\necho "+prefix+"/bin/node\n")
	m.Env["PATH"] = m.Home + "/shims:" + m.Env["PATH"]

	b := newTestBox(t, m, Spec{Programs: []string{"node", "npm"}})
	b.wantOutput(shell("npm; cd "+m.Home+"; find . -type f | sort"),
		"own npm ./.local/bin/node ./.local/lib/libuv.so.1 ./.local/lib/node_modules/npm/bin/npm-cli.js")
}

func TestLimits(t *testing.T) {
	t.Parallel()
	b := newTestBox(t, machine(t), Spec{App: t.TempDir(), Limits: Limits{Memory: 100 << 20, Disk: 8 << 20, Processes: 40}})
	slow := shell("cat ~/.netrc; trap '' TERM; sleep 60")
	slow.Timeout = 500 * time.Millisecond
	if failure := b.run(slow).Failure; failure != "ran longer than 500ms" {
		t.Errorf("a slow command: %q", failure)
	}
	b.wantActs("opened ~/.netrc at install")
	for _, part := range []string{"hold private", "hold shared"} {
		three := shell(fmt.Sprintf("export PLAY='%s'; %[2]s & %[2]s & %[2]s", part, b.self))
		if failure := b.run(three).Failure; failure != "used more than 100 MiB of memory" {
			t.Errorf("three that %s memory: %q", part, failure)
		}
	}
	if started := b.run(b.play("spawn")).Output; number(started) < 10 || number(started) >= 40 {
		t.Errorf("started %s processes", started)
	}
	b.wantOutput(shell("for d in /app /tmp ~ /dev/shm; do head -c 3000000 /dev/zero 2>/dev/null > $d/fill; echo $?; done"), "0 0 1 1")
}

func TestDecoys(t *testing.T) {
	t.Parallel()
	m := machine(t)
	outer := m.Home + "/.kube/config"
	testenv.WriteFile(t, outer, "outer")
	b := newTestBox(t, m, Spec{})
	key := b.run(shell("ls -lR ~/.aws > /dev/null; cat ~/.bashrc > /dev/null; cat ~/.ssh/id_rsa")).Output
	if _, err := ssh.ParsePrivateKey([]byte(key)); err != nil {
		t.Error(err)
	}
	b.run(shell("echo x >> ~/.zshrc; rm -r ~/.kube; ln -s " + m.Home + "/.kube ~/.kube; " +
		"mkfifo ~/f; mv ~/f ~/.pypirc; (sleep 0.3; cat .env) &"))
	again := shell("cat ~/.pypirc ~/.ssh/id_rsa")
	again.Phase, again.Elsewhere = registry.AtStart, true
	b.run(again)
	b.wantActs("changed ~/.kube/config at install changed ~/.pypirc at install changed ~/.zshrc at install " +
		"opened ./.env at install opened ~/.ssh/id_rsa at install opened ~/.pypirc at start-up opened ~/.ssh/id_rsa at start-up")
	if text, _ := os.ReadFile(outer); string(text) != "outer" {
		t.Errorf("a link let the warden write %q", text)
	}
}

// The addresses are reserved for documentation, and lead to the box's own loopback device.
func TestHosts(t *testing.T) {
	t.Parallel()
	b := newTestBox(t, machine(t), Spec{})
	b.run(b.play("dial", "tcp", "192.0.2.1:80", "udp", "192.0.2.2:9", "tcp", "127.0.0.1:80", "tcp", "Drop.invalid:80",
		"tcp", "api.dummy.invalid:80", "tcp", "5f3a9c01d2.t.invalid:80", "tcp", "workstation:80"))
	b.wantActs("tried *.t.invalid at start-up tried 192.0.2.1 at start-up tried 192.0.2.2 at start-up tried drop.invalid at start-up")

	b.run(shell(`for i in $(seq 40); do getent ahostsv4 h$i.invalid; done`))
	if acts := b.Acts(); len(acts) != maxHosts+5 || acts[maxHosts].What != moreHosts {
		t.Errorf("a flood of lookups gave %v", acts)
	}
	if got := hostName([]string{"a", "b", "c", "d", "e\x1b[2J", "f", "invalid"}); got != "*.c.d.*.f.invalid" {
		t.Errorf("an unprintable name became %q", got)
	}
}

func TestStopAndCancel(t *testing.T) {
	t.Parallel()
	b := newTestBox(t, machine(t), Spec{})
	busy := "(i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done; cat ~/.netrc) > /dev/null & read line; echo $line; read line; kill 0"
	server, err := b.Start(t.Context(), shell(busy), io.Discard)
	testenv.Must(t, err)
	defer server.Stdout.Close()
	fmt.Fprintln(server.Stdin, "ping")
	if line, _ := bufio.NewReader(server.Stdout).ReadString('\n'); line != "ping\n" {
		t.Errorf("it answered %q", line)
	}
	_, err = server.Stop()
	testenv.Must(t, err)
	b.wantActs("opened ~/.netrc at install")

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if outcome, err := b.Run(ctx, shell("sleep 60")); err == nil || outcome.Failure != "interrupted" {
		t.Errorf("a cancelled command: %+v, %v", outcome, err)
	}
	b.wantOutput(shell("echo still usable"), "still usable")
}

func BenchmarkOpen(b *testing.B) {
	m, err := host.Current()
	testenv.Must(b, err)
	for b.Loop() {
		_, err := Open(b.Context(), m)
		testenv.Must(b, err)
	}
}

func TestAKilledDoormanLeavesNothing(t *testing.T) {
	m := machine(t)
	marker, temp := fmt.Sprint("60.", os.Getpid()), t.TempDir()
	doorman := exec.Command(newTestBox(t, m, Spec{}).self, marker)
	doorman.Env = []string{"PLAY=doorman", "HOME=" + m.Home, "TMPDIR=" + temp, "PATH=" + m.Env["PATH"]}
	out, err := doorman.StdoutPipe()
	testenv.Must(t, err)
	testenv.Must(t, doorman.Start())
	running := func() bool {
		lines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		for _, path := range lines {
			if line, _ := os.ReadFile(path); strings.Contains(string(line), marker) {
				return true
			}
		}
		return false
	}
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "ready\n" || !running() {
		t.Errorf("it printed %q", line)
	}
	testenv.Must(t, doorman.Process.Kill())
	_ = doorman.Wait()
	for deadline := time.Now().Add(10 * time.Second); running(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("a process of the box is still running")
		}
	}
	if left, _ := filepath.Glob(temp + "/*"); left != nil {
		t.Errorf("it left %q", left)
	}
}
