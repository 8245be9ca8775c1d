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
	// maxString is the length past which a string loses its middle.
	maxString = 4 * keptEnd
	// maxLine bounds a line after its long strings have lost their middles.
	maxLine = 4 << 20
)

// lineReader reads JSON Lines in bounded memory, by cutting the middle out of very long strings.
type lineReader struct {
	in *bufio.Reader
	// long collects a line that does not fit in the buffer of in.
	long []byte
	// stringStart is where the content of the unfinished string in long starts, or noString.
	stringStart int
}

const noString = -1

func newLineReader() *lineReader { return &lineReader{in: bufio.NewReaderSize(nil, maxString)} }

// next returns a line, which is valid until the next call. A line past maxLine is cut off there.
// At the end of the input it returns io.EOF, with any last line that has no line break.
func (r *lineReader) next() ([]byte, error) {
	chunk, err := r.in.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return chunk, err
	}
	r.long = slices.Grow(r.long[:0], maxLine+len(chunk))
	r.stringStart = noString
	r.add(chunk)
	for errors.Is(err, bufio.ErrBufferFull) {
		chunk, err = r.in.ReadSlice('\n')
		r.add(chunk)
	}
	return r.long, err
}

func (r *lineReader) reset(in io.Reader) { r.in.Reset(in) }

// add appends a chunk to long one quote at a time, to keep track of whether it ends inside a string.
func (r *lineReader) add(chunk []byte) {
	for len(chunk) > 0 && len(r.long) < maxLine {
		quote := bytes.IndexByte(chunk, '"')
		if quote < 0 {
			r.long = append(r.long, chunk...)
			break
		}
		r.long = append(r.long, chunk[:quote+1]...)
		chunk = chunk[quote+1:]
		if r.stringStart == noString {
			r.stringStart = len(r.long)
		} else if !escaped(r.long, len(r.long)-1) {
			r.stringStart = noString
		}
	}
	if r.stringStart != noString && len(r.long)-r.stringStart > maxString {
		r.cutMiddle()
	}
}

// cutMiddle shortens the unfinished string to its two ends.
func (r *lineReader) cutMiddle() {
	headEnd := betweenEscapes(r.long, r.stringStart+keptEnd)
	tailStart := betweenEscapes(r.long, len(r.long)-keptEnd)
	// The ellipsis keeps the two ends from forming a word or a phrase.
	r.long = slices.Replace(r.long, headEnd, tailStart, []byte(" … ")...)
}

// escaped reports whether an odd number of backslashes come before text[i].
func escaped(text []byte, i int) bool {
	backslashes := i - len(bytes.TrimRight(text[:i], `\`))
	return backslashes%2 == 1
}

// betweenEscapes returns a place at or just before i that is inside no escape sequence.
func betweenEscapes(text []byte, i int) int {
	// An escape that reaches i starts no further back than this.
	from := i - len(`\u000`)
	last := bytes.LastIndexByte(text[from:i], '\\')
	if last < 0 || escaped(text, from+last) {
		return i
	}
	return from + last
}
