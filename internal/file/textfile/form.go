package textfile

import (
	"bytes"

	"golang.org/x/text/encoding/unicode"
)

// Newline returns the line ending that new lines in a text should have.
func Newline(text []byte) string {
	if bytes.Contains(text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

// EncodeLike undoes Decode: it returns text in the encoding that a file's bytes were saved in.
func EncodeLike(saved, text []byte) ([]byte, error) {
	switch {
	case bytes.HasPrefix(saved, []byte("\ufeff")):
		return append([]byte("\ufeff"), text...), nil
	case bytes.HasPrefix(saved, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	case bytes.HasPrefix(saved, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	}
	return text, nil
}
