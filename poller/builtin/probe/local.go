package probe

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/doorman/doorman/internal/secrets"
	"github.com/doorman/doorman/poller/sandbox"
	"github.com/doorman/doorman/registry/manifest"
)

// Local starts a server, lists it over stdio, and ends it with all that it started.
func Local(ctx context.Context, c Command, o Options) (Listing, error) {
	var log tail
	server, err := startChild(c, &log)
	if err != nil {
		return Listing{}, fmt.Errorf("cannot start it: %w", err)
	}
	return listOver(ctx, newPipes(server.stdin, server.stdout), server.stop, &log, o)
}

// InBox is [Local] for a server in a sandbox. When it returns, the box's acts include the server's.
func InBox(ctx context.Context, box *sandbox.Box, c sandbox.Command, o Options) (Listing, error) {
	if o.Visit != nil {
		c.Timeout = sandbox.NoTimeout
	}
	var log tail
	server, err := box.Start(ctx, c, &log)
	if err != nil {
		return Listing{}, fmt.Errorf("cannot start it: %w", err)
	}
	stop := func() (string, error) {
		outcome, err := server.Stop()
		return cmp.Or(outcome.Failure, "exit status 0"), err
	}
	return listOver(ctx, newPipes(server.Stdin, server.Stdout), stop, &log, o)
}

// listOver lists a running server and stops it. stop says how it ended.
func listOver(ctx context.Context, p *pipes, stop func() (string, error), log *tail, o Options) (Listing, error) {
	s := &session{wire: p, timeout: o.timeout(), secrets: o.Secrets, visit: o.Visit}
	opening, cancel := within(ctx, s.timeout)
	defer cancel()
	var l Listing
	err := s.open(opening)
	if err == nil {
		l, err = s.listAndVisit(ctx)
	}
	close(p.stopped)
	ending, stopErr := stop()
	_ = p.stdout.Close()
	l.Transport = "stdio"
	l.Noise = int(p.noise.Load())
	if errors.Is(err, errGone) {
		err = fmt.Errorf("%w (%s)", err, ending)
	}
	err = cmp.Or(stopErr, err)
	line := log.lastWords()
	if err != nil && line != "" {
		err = fmt.Errorf("%w; its log says: %s", err, Masked(line, o.Private))
	}
	return l, err
}

// Masked hides private text in a line: the longest first, since one may hold another,
// and none so short that it would be found in ordinary words.
func Masked(line string, private []string) string {
	longestFirst := slices.SortedFunc(slices.Values(private), func(a, b string) int { return len(b) - len(a) })
	for _, text := range longestFirst {
		if len(text) > 3 {
			line = strings.ReplaceAll(line, text, secrets.Mask)
		}
	}
	return line
}

var errGone = errors.New("exited before it replied")

// pipes is the wire to a running server.
type pipes struct {
	stdin, stdout *os.File
	noise         atomic.Int64
	messages      chan jsonrpc.Message
	// failure says why messages was closed.
	failure error
	stopped chan struct{}
}

func newPipes(stdin, stdout *os.File) *pipes {
	p := &pipes{stdin: stdin, stdout: stdout, messages: make(chan jsonrpc.Message), stopped: make(chan struct{})}
	go p.read()
	return p
}

// read skips the banners and logs that many servers print between their messages.
func (p *pipes) read() {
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

func (p *pipes) decode(line []byte) (messages []jsonrpc.Message) {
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

func (p *pipes) Read(ctx context.Context) (jsonrpc.Message, error) {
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

func (p *pipes) Write(ctx context.Context, message jsonrpc.Message) error {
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
