package dossier

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/file/yamlfile"
)

// A detailed header has under 10 KiB. The YAML library's time grows with the square of the keys.
const (
	maxHeader     = 1 << 20
	maxYAMLHeader = 64 << 10
)

// file is a dossier split in two.
type file struct {
	header      header
	frontmatter jsontext.Value
	body        []byte
}

// header holds the fields that verification reads. Published dossiers stray
// from their schema, so a value of the wrong kind reads as absent.
type header struct {
	Title                 text             `json:"title"`
	Version               text             `json:"version"`
	Protocol              text             `json:"protocol_version"`
	Status                text             `json:"status"`
	Objective             text             `json:"objective"`
	RiskLevel             text             `json:"risk_level"`
	RiskFactors           list[text]       `json:"risk_factors"`
	DestructiveOperations list[text]       `json:"destructive_operations"`
	RequiresApproval      jsontext.Value   `json:"requires_approval"`
	Checksum              loose[checksum]  `json:"checksum"`
	Signature             *loose[envelope] `json:"signature"`
	Homepage              text             `json:"homepage"`
	Repository            text             `json:"repository"`
	References            list[reference]  `json:"external_references"`
	Tools                 list[reference]  `json:"tools_required"`
	Authors               list[reference]  `json:"authors"`
}

type checksum struct {
	Hash text `json:"hash"`
}

// envelope is a signature with what its author says about it.
type envelope struct {
	Signature text `json:"signature"`
	PublicKey text `json:"public_key"`
	KeyID     text `json:"key_id"`
	SignedBy  text `json:"signed_by"`
}

type reference struct {
	URL        text `json:"url"`
	InstallURL text `json:"install_url"`
}

// text is a string, or a number as it was written.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	switch jsontext.Value(data).Kind() {
	case '"':
		return json.Unmarshal(data, (*string)(t))
	case '0':
		*t = text(data)
	}
	return nil
}

// loose is an object, or the zero T in place of anything else.
type loose[T any] struct{ value T }

func (l *loose[T]) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &l.value) != nil {
		*l = loose[T]{}
	}
	return nil
}

// list is an array, or a single item, without the items that are not a T.
type list[T comparable] []T

func (l *list[T]) UnmarshalJSON(data []byte) error {
	if jsontext.Value(data).Kind() != '[' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	var items []loose[T]
	err := json.Unmarshal(data, &items)
	for _, item := range items {
		if item != (loose[T]{}) {
			*l = append(*l, item.value)
		}
	}
	return err
}

// parse splits a saved file. The body starts after the first line that begins
// with ---, less one line end; nothing else is trimmed or normalised.
func parse(name string, saved []byte) (file, error) {
	data, err := textfile.Decode(saved)
	if err != nil || !utf8.Valid(data) {
		return file{}, fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", name)
	}
	opener, _, _ := bytes.Cut(data, []byte("\n"))
	if !isOpener(opener) {
		return file{}, fmt.Errorf("%s:1: a dossier starts with the line ---dossier, ---json or ---", name)
	}
	// The opener's line end stays, so that lines count as they do in the file.
	source, body, _ := bytes.Cut(data[len(opener):], []byte("\n---"))
	if len(source) > maxHeader {
		return file{}, fmt.Errorf("%s: the header is larger than the limit of 1 MiB", name)
	}
	frontmatter, err := headerJSON(name, source)
	if err != nil {
		return file{}, err
	}
	body = bytes.TrimPrefix(body, []byte("\r"))
	body = bytes.TrimPrefix(body, []byte("\n"))
	f := file{frontmatter: frontmatter, body: body}
	if json.Unmarshal(f.frontmatter, &f.header) != nil {
		return file{}, fmt.Errorf("%s:2: the header must be a JSON object or a YAML mapping", name)
	}
	return f, nil
}

// isOpener accepts no other word after the dashes: some readers take it for a language to evaluate.
func isOpener(line []byte) bool {
	return bytes.HasPrefix(line, []byte("---dossier")) || bytes.HasPrefix(line, []byte("---json")) ||
		string(bytes.TrimRight(line, " \t\r")) == "---"
}

// headerJSON reads a header in either notation. A duplicate key is an error in
// both, since two readers could take different values from it.
func headerJSON(name string, source []byte) (jsontext.Value, error) {
	value := jsontext.Value(slices.Clone(source))
	err := value.Compact(jsontext.AllowDuplicateNames(false))
	if err == nil {
		return value, nil
	}
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return nil, fmt.Errorf("%s:%d: in the header, %w", name, textfile.JSONLine(source, err), textfile.JSONCause(err))
	}
	if len(source) > maxYAMLHeader {
		return nil, fmt.Errorf("%s: the header is not JSON, and larger than the limit of 64 KiB for YAML", name)
	}
	var fields any
	if err := yamlfile.Decode(name, source, &fields); err != nil {
		return nil, err
	}
	value, err = json.Marshal(fields, json.Deterministic(true))
	if err != nil {
		return nil, fmt.Errorf("%s: the header holds a value that JSON cannot express", name)
	}
	return value, nil
}
