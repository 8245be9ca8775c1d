package proxy

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"slices"
	"sync"
)

// maxMessage is the limit on one line, in either direction.
const maxMessage = 32 << 20

// edge is how much of each end of an oversized line is kept, to find its id.
const edge = 512

// line is one message with its line ending. It is valid until the next is read.
type line struct {
	text []byte
	// tail is set for a line past the limit: text is then only its start, and tail its end.
	tail []byte
}

// lines yields a stream's lines until it ends or fails.
func lines(r io.Reader) iter.Seq[line] {
	return func(yield func(line) bool) {
		in := bufio.NewReaderSize(r, 64<<10)
		for {
			l, err := readLine(in)
			if len(l.text) > 0 && !yield(l) {
				return
			}
			if err != nil {
				return
			}
		}
	}
}

func readLine(in *bufio.Reader) (line, error) {
	var l line
	for {
		chunk, err := in.ReadSlice('\n')
		more := errors.Is(err, bufio.ErrBufferFull)
		switch {
		case l.text == nil && !more:
			l.text = chunk
		case l.tail != nil:
			l.tail = slices.Concat(l.tail[len(l.tail)-edge:], chunk)
		case len(l.text)+len(chunk) > maxMessage+len("\n"):
			l = line{text: slices.Clone(l.text[:edge]), tail: slices.Concat(l.text[len(l.text)-edge:], chunk)}
		default:
			l.text = append(l.text, chunk...)
		}
		if !more {
			return l, err
		}
	}
}

// lineWriter keeps the lines of several goroutines whole.
type lineWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (w *lineWriter) write(text []byte) error {
	if len(text) == 0 {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	_, err := w.w.Write(text)
	return err
}
