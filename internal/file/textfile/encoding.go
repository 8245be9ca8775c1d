package textfile

import (
	"bytes"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Newline returns the line ending that new lines in a text should have.
func Newline(text []byte) string {
	if bytes.Contains(text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

// Decode turns saved bytes into UTF-8, as their byte order mark directs.
func Decode(data []byte) ([]byte, error) {
	// Every mark starts with 0xEF or more. Other text is not copied, since a file of many megabytes would slow the gate.
	if len(data) > 0 && data[0] < 0xEF {
		return data, nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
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
