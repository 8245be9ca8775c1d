package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	largestMessage = 32 << 20
	// drainTimeout is how long calls under way may take once the input has ended.
	drainTimeout = 30 * time.Second
)

// Stdio is the SDK's transport with two changes: a line that is no message gets
// an error instead of ending the session, and requests that were piped in are
// answered although the input has ended.
type Stdio struct {
	In io.Reader
	// Out must take concurrent writes whole, as a file does.
	Out io.Writer
}

// Connect starts reading.
func (t Stdio) Connect(ctx context.Context) (mcp.Connection, error) {
	messages, sink := io.Pipe()
	go func() { sink.CloseWithError(t.forwardMessages(sink)) }()
	conn, err := (&mcp.IOTransport{Reader: messages, Writer: nopCloser{t.Out}, MaxLineLength: -1}).Connect(ctx)
	return &drainingConnection{Connection: conn, answered: make(chan struct{}, 1)}, err
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

// forwardMessages passes on the lines that are messages or batches, and answers the others.
func (t Stdio) forwardMessages(messages io.Writer) error {
	lines := bufio.NewScanner(t.In)
	lines.Buffer(nil, largestMessage)
	for lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")))
		if len(line) == 0 {
			continue
		}
		if err := t.forward(line, messages); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errors.New("a message is larger than the limit of 32 MiB")
	}
	return lines.Err()
}

func (t Stdio) forward(line []byte, messages io.Writer) error {
	if !jsontext.Value(line).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
		return t.reject(jsonrpc.CodeParseError, "the line is not JSON; send one message a line")
	}
	isBatch := line[0] == '['
	if _, err := jsonrpc.DecodeMessage(line); err != nil && !isBatch {
		return t.reject(jsonrpc.CodeInvalidRequest, "the line is not a JSON-RPC 2.0 message")
	}
	_, err := fmt.Fprintf(messages, "%s\n", line)
	return err
}

func (t Stdio) reject(code int, message string) error {
	_, err := fmt.Fprintf(t.Out, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`+"\n", code, message)
	return err
}

// drainingConnection holds back the end of the input, at which the SDK drops the calls under way.
type drainingConnection struct {
	mcp.Connection
	// waiting holds the ids of the requests that have no answer yet.
	waiting  sync.Map
	answered chan struct{}
}

func (c *drainingConnection) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	// A subscription lasts as long as the session.
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != "subscriptions/listen" {
		c.waiting.Store(request.ID, true)
	}
	if errors.Is(err, io.EOF) {
		c.drain(ctx)
	}
	return message, err
}

// drain waits until every request has its answer, or for the drainTimeout.
func (c *drainingConnection) drain(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	for id := range c.waiting.Range {
		for c.isWaiting(id) {
			select {
			case <-c.answered:
			case <-ctx.Done():
				return
			}
		}
	}
}

func (c *drainingConnection) isWaiting(id any) bool {
	_, waiting := c.waiting.Load(id)
	return waiting
}

func (c *drainingConnection) Write(ctx context.Context, message jsonrpc.Message) error {
	err := c.Connection.Write(ctx, message)
	if response, ok := message.(*jsonrpc.Response); ok {
		c.waiting.Delete(response.ID)
		select {
		case c.answered <- struct{}{}:
		default:
		}
	}
	return err
}
