package probe

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/registry/manifest"
)

// Command is a local server's process.
type Command struct {
	Argv []string
	Dir  string
	// Home is a folder made for this run alone, and Env the whole environment, with HOME set to it.
	Home string
	Env  []string
}

// grace is how long a server gets to exit after its input is closed, and again after it is asked to.
const grace = 500 * time.Millisecond

// Local starts a server, lists it over stdio, and ends it with all that it started.
func Local(ctx context.Context, c Command, o Options) (Listing, error) {
	p, err := start(c)
	if err != nil {
		return Listing{}, fmt.Errorf("cannot start it: %w", err)
	}
	s := &session{wire: p, timeout: o.timeout(), secrets: o.Secrets}
	opening, cancel := within(ctx, s.timeout)
	defer cancel()
	var l Listing
	err = s.open(opening)
	if err == nil {
		l, err = s.list(ctx)
	}
	p.stop()
	l.Transport = "stdio"
	l.Noise = int(p.noise.Load())
	if errors.Is(err, errGone) {
		err = fmt.Errorf("%w (%s)", err, p.cmd.ProcessState)
	}
	line := p.log.errorLine()
	if err != nil && line != "" {
		err = fmt.Errorf("%w; its log says: %s", err, masked(line, o.Private))
	}
	return l, err
}

// masked hides private text in a line: the longest first, since one may hold another,
// and none so short that it would be found in ordinary words.
func masked(line string, private []string) string {
	longestFirst := slices.SortedFunc(slices.Values(private), func(a, b string) int { return len(b) - len(a) })
	for _, text := range longestFirst {
		if len(text) > 3 {
			line = strings.ReplaceAll(line, text, secrets.Mask)
		}
	}
	return line
}

var errGone = errors.New("exited before it replied")

// process is a running server and the wire to it.
type process struct {
	cmd           *exec.Cmd
	group         group
	stdin, stdout *os.File
	log           tail
	noise         atomic.Int64
	messages      chan jsonrpc.Message
	// failure says why messages was closed.
	failure         error
	exited, stopped chan struct{}
}

func start(c Command) (*process, error) {
	p := &process{messages: make(chan jsonrpc.Message), exited: make(chan struct{}), stopped: make(chan struct{})}
	// These pipes are not exec's own, which Wait closes while output may still be unread.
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
	p.stdin, p.stdout = stdin, stdout
	p.cmd = exec.Command(c.Argv[0], c.Argv[1:]...)
	p.cmd.Dir = c.Dir
	p.cmd.Env = c.Env
	p.cmd.WaitDelay = grace
	p.cmd.Stdin = childIn
	p.cmd.Stdout = childOut
	p.cmd.Stderr = &p.log
	p.group, err = startGroup(p.cmd, c.Home)
	if err != nil {
		return nil, errors.Join(err, stdin.Close(), stdout.Close())
	}
	go p.read()
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

// read skips the banners and logs that many servers print between their messages.
func (p *process) read() {
	defer close(p.messages)
	lines := bufio.NewReaderSize(p.stdout, 64<<10)
	var line []byte
	for {
		part, err := lines.ReadSlice('\n')
		line = append(line, part...)
		if len(line) > MaxMessage {
			p.failure = errTooLarge
			return
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		for _, message := range p.decode(bytes.TrimSpace(line)) {
			select {
			case p.messages <- message:
			case <-p.stopped:
			}
		}
		if err != nil {
			p.failure = errGone
			return
		}
		line = nil
	}
}

func (p *process) decode(line []byte) (messages []jsonrpc.Message) {
	if len(line) == 0 {
		return nil
	}
	for _, raw := range objectsIn(line) {
		if message, err := jsonrpc.DecodeMessage(raw); err == nil {
			messages = append(messages, message)
		}
	}
	if messages == nil {
		p.noise.Add(1)
	}
	return messages
}

// objectsIn returns a line's JSON object, or those of its batch, which one revision allows.
func objectsIn(line []byte) []jsontext.Value {
	if bytes.HasPrefix(line, []byte("{")) {
		return []jsontext.Value{line}
	}
	var batch []jsontext.Value
	if !bytes.HasPrefix(line, []byte("[{")) || json.Unmarshal(line, &batch, manifest.Lenient()) != nil {
		return nil
	}
	return batch
}

func (p *process) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message, ok := <-p.messages:
		if !ok {
			return nil, p.failure
		}
		return message, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *process) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	// A server that has stopped reading must not hold us past the limit.
	stop := context.AfterFunc(ctx, func() { _ = p.stdin.Close() })
	defer stop()
	if _, err := p.stdin.Write(append(data, '\n')); err != nil {
		return errGone
	}
	return nil
}

// stop closes the server's input, then asks it to end, then kills all that is left.
func (p *process) stop() {
	close(p.stopped)
	_ = p.stdin.Close()
	if !p.exitsSoon() {
		p.group.terminate()
		p.exitsSoon()
	}
	p.group.kill()
	_ = p.cmd.Process.Kill()
	<-p.exited
	_ = p.stdout.Close()
}

func (p *process) exitsSoon() bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(grace):
		return false
	}
}

// tail keeps the end of a log of any length.
type tail struct{ end []byte }

const tailSize = 4 << 10

func (t *tail) Write(p []byte) (int, error) {
	t.end = append(t.end, p...)
	if len(t.end) > 2*tailSize {
		t.end = append(t.end[:0], t.end[len(t.end)-tailSize:]...)
		// Half a line could be half a secret, which would no longer be recognised.
		_, t.end, _ = bytes.Cut(t.end, []byte("\n"))
	}
	return len(p), nil
}

// errorLine returns the log's first mention of an error, or else its last line.
func (t *tail) errorLine() string {
	var last string
	for line := range strings.Lines(string(t.end)) {
		line = strings.TrimSpace(line)
		if line != "" {
			last = line
		}
		if strings.Contains(strings.ToLower(line), "error:") {
			break
		}
	}
	return last
}
