package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/doorman/doorman/registry"
)

// AppDir is where a box shows [Spec.App].
const AppDir = "/app"

// ProjectDir is where a command starts by default. It holds a decoy .env.
const ProjectDir = "/home/user/project"

// DummyHost is the host for dummy values. Lookups of it, and of names below it, are not reported.
const DummyHost = "dummy.invalid"

// NoTimeout leaves it to a command's context to end it.
const NoTimeout = time.Duration(math.MaxInt64)

// Spec says what a box holds. Nothing that runs in the box changes the host's copy of any of it.
type Spec struct {
	// All paths are absolute. App is a downloaded folder, shown writable at [AppDir].
	// Image is an unpacked image, shown writable in place of the host's system folders.
	// Where doorman runs as root, the files of both are handed to the user nobody.
	App, Image string
	// Programs are the host's programs to put on the PATH, by name or absolute path.
	// "node", "npm" gives the npm that comes with that node.
	Programs []string
	// Bin is a folder inside the box that comes first on the PATH, or "".
	Bin string
	// Mounts are the host's files and folders to show read-only at their own paths, less the credential files in them.
	Mounts []string
	// Folders are the host's folders that exist in the box too, but empty unless a mount shows them.
	Folders []string
	// Writable are folders made for this box, at their own paths. They are the exception: the host sees what is written there.
	Writable []string
	// Online gives it the host's network, loopback included. The hosts that it tries are then not seen.
	Online bool
	Limits Limits
}

// Limits are a box's caps. A zero field has the default.
type Limits struct {
	// Memory is in bytes, for all processes together: 2 GiB.
	Memory int64
	// Disk is in bytes, for all that is written: 512 MiB.
	Disk int64
	// Processes counts threads too: 256.
	Processes int
}

// Command is one run in a box.
type Command struct {
	Phase registry.Phase
	Argv  []string
	// Env has NAME=value pairs. They may replace PATH, but not HOME.
	Env []string
	// Home defaults to the folder of the decoys.
	Home string
	// Dir defaults to [ProjectDir].
	Dir string
	// Elsewhere gives the command another user name, home, project folder and host name, over the same files.
	Elsewhere bool
	// Timeout defaults to two minutes.
	Timeout time.Duration `json:"-"`
}

// Outcome is how a command ended.
type Outcome struct {
	// Failure is "" after success, or else a phrase such as "exit status 1" or "used more than 2048 MiB of memory".
	Failure string
	// Output is the end of what [Box.Run]'s command printed. It is not yet safe to print.
	Output string
}

// Box is one server's sandbox. It runs one command at a time; several boxes can run at once.
type Box struct {
	warden *wardenProcess
	// env is what every command gets.
	env  []string
	acts []registry.Act
}

// New builds a box, which the caller closes.
func (s *Sandbox) New(ctx context.Context, spec Spec) (*Box, error) {
	p, err := s.plan(ctx, spec)
	if err != nil {
		return nil, err
	}
	if spec.Bin != "" {
		p.Path = slices.Insert(p.Path, 0, spec.Bin)
	}
	return newBox(ctx, p)
}

func newBox(ctx context.Context, p plan) (*Box, error) {
	warden, err := startWarden(p.Online)
	if err != nil {
		return nil, fmt.Errorf("cannot create namespaces: %w", err)
	}
	defer context.AfterFunc(ctx, warden.kill)()
	err = warden.send(request{Plan: &p})
	if err == nil {
		_, err = warden.reply()
	}
	if err != nil {
		warden.close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return &Box{warden: warden, env: append(p.Env, "PATH="+strings.Join(p.Path, ":"))}, nil
}

// Close ends all that runs in the box and discards all that was written.
func (b *Box) Close() { b.warden.close() }

// Acts returns what the commands that have ended did, sorted.
func (b *Box) Acts() []registry.Act { return fewHosts(registry.UnionActs(b.acts)) }

// Run runs a command to its end, with no input. An error means that ctx ended or the box broke, not that the command failed.
func (b *Box) Run(ctx context.Context, c Command) (Outcome, error) {
	noInput, err := os.Open(os.DevNull)
	if err != nil {
		return Outcome{}, err
	}
	defer noInput.Close()
	var output tail
	p, err := b.start(ctx, c, &output, func(log *os.File) []*os.File { return []*os.File{noInput, log, log} })
	if err != nil {
		return Outcome{}, err
	}
	outcome, err := p.wait()
	outcome.Output = string(output.end)
	return outcome, cmp.Or(ctx.Err(), err)
}

// Pipe is [Box.Run] for a command that reads an input, and whose output is wanted whole and apart from its log.
func (b *Box) Pipe(ctx context.Context, c Command, input []byte, output, log io.Writer) (Outcome, error) {
	p, err := b.startPiped(ctx, c, log, false)
	if err != nil {
		return Outcome{}, err
	}
	go writeAndClose(p.Stdin, input)
	_, _ = io.Copy(output, p.Stdout)
	_ = p.Stdout.Close()
	outcome, err := p.wait()
	return outcome, cmp.Or(ctx.Err(), err)
}

func writeAndClose(file *os.File, data []byte) {
	_, _ = file.Write(data)
	_ = file.Close()
}

// Process is a server that runs in a box.
type Process struct {
	Stdin, Stdout *os.File

	box    *Box
	logged chan struct{}
	// detach undoes the tie to the context.
	detach func()
}

// Start starts a server, and copies its standard error to log. The caller stops it, and then closes its Stdout.
func (b *Box) Start(ctx context.Context, c Command, log io.Writer) (*Process, error) {
	return b.startPiped(ctx, c, log, true)
}

// startPiped starts a command between two pipes. A server's input stays open until it is stopped.
func (b *Box) startPiped(ctx context.Context, c Command, log io.Writer, isServer bool) (*Process, error) {
	childIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer childOut.Close()
	p, err := b.start(ctx, c, log, func(log *os.File) []*os.File {
		if isServer {
			return []*os.File{childIn, childOut, log, stdin}
		}
		return []*os.File{childIn, childOut, log}
	})
	if err != nil {
		return nil, errors.Join(err, stdin.Close(), stdout.Close())
	}
	p.Stdin, p.Stdout = stdin, stdout
	return p, nil
}

// start sends a command to the warden with its files, of which one is the pipe to log.
func (b *Box) start(ctx context.Context, c Command, log io.Writer, files func(log *os.File) []*os.File) (*Process, error) {
	if len(c.Argv) == 0 {
		return nil, errors.New("no command was given")
	}
	if strings.Contains(strings.Join(slices.Concat(c.Argv, c.Env), "")+c.Dir, "\x00") {
		return nil, errors.New("the command or its environment holds a NUL character")
	}
	c.Env = slices.Concat(b.env, c.Env)
	timeout := cmp.Or(c.Timeout, 2*time.Minute)
	logOut, logIn, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer logIn.Close()
	if err := b.warden.send(request{Run: &c, Nanoseconds: timeout.Nanoseconds()}, files(logIn)...); err != nil {
		return nil, errors.Join(err, logOut.Close())
	}

	p := &Process{box: b, logged: make(chan struct{})}
	go func() {
		defer close(p.logged)
		defer logOut.Close()
		_, _ = io.Copy(log, logOut)
	}()
	sent := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(sent)
		_ = b.warden.send(request{Kill: true})
	})
	p.detach = func() {
		// A late request must not reach the next command.
		if !stop() {
			<-sent
		}
	}
	return p, nil
}

// Stop lets the server finish the work that it has begun, closes its input, and ends whatever is left of it.
func (p *Process) Stop() (Outcome, error) {
	_ = p.Stdin.Close()
	_ = p.box.warden.send(request{Stop: true})
	return p.wait()
}

func (p *Process) wait() (Outcome, error) {
	r, err := p.box.warden.reply()
	p.detach()
	<-p.logged
	p.box.acts = append(p.box.acts, r.Acts...)
	return Outcome{Failure: r.Failure}, err
}

// tail keeps the end of an output of any length.
type tail struct{ end []byte }

func (t *tail) Write(p []byte) (int, error) {
	const size = 4 << 10
	t.end = append(t.end, p...)
	if len(t.end) > size {
		t.end = append(t.end[:0], t.end[len(t.end)-size:]...)
	}
	return len(p), nil
}

// request is what doorman asks of a warden.
type request struct {
	// Plan comes first, and only once.
	Plan *plan
	// Run comes with standard input, output and error. A server's has a fourth file,
	// the other end of its input, which the warden closes when the server may stop.
	Run *Command
	// Nanoseconds is Run's timeout, which has no JSON form.
	Nanoseconds int64
	// Stop and Kill end the command that is running, if any, and have no reply of their own.
	Stop, Kill bool
}

// reply answers a plan once the box is built, and a command once it has ended.
type reply struct {
	Error   string
	Failure string
	Acts    []registry.Act
}
