package needs

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
)

// A transcript line can hold whole files and images, and a JSON decoder needs each string in memory.
const (
	// keptEnd is how much of each end of a very long string is sure to be read.
	keptEnd = 64 << 10
	// maxLine bounds a line after its long strings have lost their middles.
	maxLine = 4 << 20
)

// lineReader reads JSON Lines in bounded memory.
type lineReader struct {
	in   *bufio.Reader
	long []byte
	open int // where the unfinished string in long starts, or -1
}

func newLineReader() *lineReader { return &lineReader{in: bufio.NewReaderSize(nil, 4*keptEnd)} }

// next returns a line, which is valid until the next call. A line past maxLine is cut off there.
// At the end of the input it returns io.EOF, with any last line that has no line break.
func (r *lineReader) next() ([]byte, error) {
	chunk, err := r.in.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return chunk, err
	}
	r.long, r.open = slices.Grow(r.long[:0], maxLine+len(chunk)), -1
	for r.add(chunk); errors.Is(err, bufio.ErrBufferFull); r.add(chunk) {
		chunk, err = r.in.ReadSlice('\n')
	}
	return r.long, err
}

func (r *lineReader) reset(in io.Reader) { r.in.Reset(in) }

func (r *lineReader) add(chunk []byte) {
	for len(chunk) > 0 && len(r.long) < maxLine {
		quote := bytes.IndexByte(chunk, '"')
		if quote < 0 {
			r.long = append(r.long, chunk...)
			break
		}
		r.long, chunk = append(r.long, chunk[:quote+1]...), chunk[quote+1:]
		if r.open < 0 {
			r.open = len(r.long)
		} else if !escaped(r.long, len(r.long)-1) {
			r.open = -1
		}
	}
	if r.open >= 0 && len(r.long)-r.open > 4*keptEnd {
		head, tail := betweenEscapes(r.long, r.open+keptEnd), betweenEscapes(r.long, len(r.long)-keptEnd)
		// The ellipsis keeps the two ends from forming a word or a phrase.
		r.long = append(append(r.long[:head], " … "...), r.long[tail:]...)
	}
}

// escaped reports whether an odd number of backslashes come before text[i].
func escaped(text []byte, i int) bool {
	return (i-len(bytes.TrimRight(text[:i], `\`)))%2 == 1
}

// betweenEscapes returns a place at or just before i that is inside no escape sequence.
func betweenEscapes(text []byte, i int) int {
	from := i - len(`\u000`)
	last := bytes.LastIndexByte(text[from:i], '\\')
	if last < 0 || escaped(text, from+last) {
		return i
	}
	return from + last
}
