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
	// lastAnswers is how long calls under way may take once the input has ended.
	lastAnswers = 30 * time.Second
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
	go func() { sink.CloseWithError(t.sift(sink)) }()
	conn, err := (&mcp.IOTransport{Reader: messages, Writer: leftOpen{t.Out}, MaxLineLength: -1}).Connect(ctx)
	return &patient{Connection: conn, answered: make(chan struct{}, 1)}, err
}

type leftOpen struct{ io.Writer }

func (leftOpen) Close() error { return nil }

// sift passes on the lines that are messages or batches, and answers the others.
func (t Stdio) sift(messages io.Writer) error {
	lines := bufio.NewScanner(t.In)
	lines.Buffer(nil, largestMessage)
	for lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")))
		if len(line) == 0 {
			continue
		}
		var err error
		if !jsontext.Value(line).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
			err = t.reject(jsonrpc.CodeParseError, "the line is not JSON; send one message a line")
		} else if _, invalid := jsonrpc.DecodeMessage(line); invalid != nil && line[0] != '[' {
			err = t.reject(jsonrpc.CodeInvalidRequest, "the line is not a JSON-RPC 2.0 message")
		} else {
			_, err = fmt.Fprintf(messages, "%s\n", line)
		}
		if err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errors.New("a message is larger than the limit of 32 MiB")
	}
	return lines.Err()
}

func (t Stdio) reject(code int, message string) error {
	_, err := fmt.Fprintf(t.Out, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`+"\n", code, message)
	return err
}

// patient holds back the end of the input, at which the SDK drops the calls under way.
type patient struct {
	mcp.Connection
	// waiting holds the ids of the requests that have no answer yet.
	waiting  sync.Map
	answered chan struct{}
}

func (p *patient) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := p.Connection.Read(ctx)
	// A subscription lasts as long as the session.
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != "subscriptions/listen" {
		p.waiting.Store(request.ID, true)
	}
	if errors.Is(err, io.EOF) {
		p.drain(ctx)
	}
	return message, err
}

func (p *patient) drain(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, lastAnswers)
	defer cancel()
	for id := range p.waiting.Range {
		for _, waits := p.waiting.Load(id); waits; _, waits = p.waiting.Load(id) {
			select {
			case <-p.answered:
			case <-ctx.Done():
				return
			}
		}
	}
}

func (p *patient) Write(ctx context.Context, message jsonrpc.Message) error {
	err := p.Connection.Write(ctx, message)
	if response, ok := message.(*jsonrpc.Response); ok {
		p.waiting.Delete(response.ID)
		select {
		case p.answered <- struct{}{}:
		default:
		}
	}
	return err
}
