package yamlfile

import (
	"bytes"
	"errors"
	"strings"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"

	"github.com/doorman/doorman/internal/file/textfile"
)

const (
	// maxKeys bounds one mapping, which the library parses in quadratic time.
	maxKeys = 10_000
	// maxSize and maxMarks bound the lexer, which holds the text many times over and 250 bytes for each token.
	maxSize  = 16 << 20
	maxMarks = 500_000
)

// marks counts the characters that can start or end a token.
func marks(text []byte) (n int) {
	for _, mark := range []byte("[]{},:-?&*!|>'\"#%\n") {
		n += bytes.Count(text, []byte{mark})
	}
	return n
}

// Tokenize returns tokens that the library's recursive parser can safely be
// given, or else the line at which text passes a limit.
func Tokenize(text []byte) (tokens token.Tokens, line int, err error) {
	if len(text) > maxSize || marks(text) > maxMarks {
		return nil, 1, errors.New("larger than the limit for YAML of 16 MiB or 500,000 lines and punctuation marks")
	}
	// The library counts a CRLF after a comment as two lines.
	tokens = lexer.Tokenize(strings.ReplaceAll(string(text), "\r\n", "\n"))
	type block struct{ column, keys int }
	var open []block
	// keyLengths holds that of the latest key at each depth.
	var keyLengths [textfile.MaxDepth + 1]int
	flow, paths := 0, 0
	for _, t := range tokens {
		switch {
		case t.Type == token.SequenceStartType || t.Type == token.MappingStartType:
			flow++
		case t.Type == token.SequenceEndType || t.Type == token.MappingEndType:
			flow = max(flow-1, 0)
		case flow == 0 && (t.Type == token.SequenceEntryType || t.Type == token.MappingKeyType || t.NextType() == token.MappingValueType):
			here := block{column: t.Position.Column}
			for len(open) > 0 && open[len(open)-1].column >= here.column {
				if last := open[len(open)-1]; last.column == here.column {
					here = last
				}
				open = open[:len(open)-1]
			}
			if t.Type != token.SequenceEntryType {
				here.keys++
			}
			if open = append(open, here); here.keys > maxKeys {
				return nil, t.Position.Line, errors.New("a YAML mapping has more than the limit of 10,000 keys")
			}
		}
		depth := flow + len(open)
		if depth > textfile.MaxDepth {
			return nil, t.Position.Line, textfile.ErrTooDeep
		}
		if t.NextType() == token.MappingValueType {
			keyLengths[depth] = len(t.Value)
		}
		for _, length := range keyLengths[:depth+1] {
			paths += length + 1
		}
		if paths > textfile.MaxPaths {
			return nil, t.Position.Line, textfile.ErrLongPaths
		}
	}
	return tokens, 0, nil
}
