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
	var n nesting
	for _, t := range tokens {
		if err := n.read(t); err != nil {
			return nil, t.Position.Line, err
		}
	}
	return tokens, 0, nil
}

// nesting follows a document's structure through its tokens alone.
type nesting struct {
	// blocks are the open indented mappings and sequences, and brackets counts the open [ and {.
	blocks   []block
	brackets int
	// keyLengths holds the length of the latest key at each depth.
	keyLengths [textfile.MaxDepth + 1]int
	// paths sums the lengths of every token's full name.
	paths int
}

type block struct{ column, keys int }

// read takes the next token, and returns the limit that it passes.
func (n *nesting) read(t *token.Token) error {
	isKey := t.NextType() == token.MappingValueType
	startsEntry := isKey || t.Type == token.SequenceEntryType || t.Type == token.MappingKeyType
	switch {
	case t.Type == token.SequenceStartType || t.Type == token.MappingStartType:
		n.brackets++
	case t.Type == token.SequenceEndType || t.Type == token.MappingEndType:
		n.brackets = max(n.brackets-1, 0)
	case n.brackets == 0 && startsEntry:
		current := n.blockAt(t.Position.Column)
		if t.Type != token.SequenceEntryType {
			current.keys++
		}
		if current.keys > maxKeys {
			return errors.New("a YAML mapping has more than the limit of 10,000 keys")
		}
	}
	depth := n.brackets + len(n.blocks)
	if depth > textfile.MaxDepth {
		return textfile.ErrTooDeep
	}
	if isKey {
		n.keyLengths[depth] = len(t.Value)
	}
	for _, length := range n.keyLengths[:depth+1] {
		n.paths += length + 1
	}
	if n.paths > textfile.MaxPaths {
		return textfile.ErrLongPaths
	}
	return nil
}

// blockAt closes the blocks that are indented further than a column, and returns the one there, which may be new.
func (n *nesting) blockAt(column int) *block {
	for len(n.blocks) > 0 && n.blocks[len(n.blocks)-1].column > column {
		n.blocks = n.blocks[:len(n.blocks)-1]
	}
	if len(n.blocks) == 0 || n.blocks[len(n.blocks)-1].column < column {
		n.blocks = append(n.blocks, block{column: column})
	}
	return &n.blocks[len(n.blocks)-1]
}
