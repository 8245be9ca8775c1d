package host

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/file/tree"
)

// HoldsRegistry reports whether a folder holds a registry of doorman's, sound or damaged.
// Other tools keep an allowlist.json too, so a ledger or what one of the lists says must bear the name out.
func HoldsRegistry(dir string) bool {
	allowlist := filepath.Join(dir, "allowlist.json")
	if !textfile.Exists(allowlist) {
		return false
	}
	if textfile.Exists(filepath.Join(dir, "ledger.jsonl")) {
		return true
	}
	// A denial blocks even without its decision, so there an identity is proof enough.
	return isList(filepath.Join(dir, "denylist.json"), "decision", "hard_fail", "url", "package", "command") ||
		isList(allowlist, "decision", "hard_fail")
}

// isList reports whether a file is, or was before some damage, a list whose entries have one of the fields.
// A file that cannot be read may be one.
func isList(path string, fields ...string) bool {
	text, err := textfile.Read(path)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist) || textfile.Exists(path)
	}
	found, err := hasServers(text, fields)
	if err == nil {
		return found
	}
	if bytes.Contains(text, []byte(`"servers"`)) && bytes.Contains(text, []byte(`"decision"`)) {
		return true
	}
	// A list may be cut off before its first entry. JSON with comments is whole, and another tool's.
	_, fault := tree.JSON5(text, func([]string) bool { return false })
	rest, isObject := bytes.CutPrefix(bytes.TrimSpace(text), []byte("{"))
	rest = bytes.TrimSpace(rest)
	return fault != nil && isObject && (len(rest) == 0 || rest[0] == '"')
}

// hasServers reports whether JSON has a "servers" object that is empty, or has an entry with one of the fields.
// It reads no further than it must.
func hasServers(text []byte, fields []string) (bool, error) {
	const serversDepth, entryDepth = 2, 3
	in := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	inServers := false
	for {
		token, err := in.ReadToken()
		if err != nil {
			return false, err
		}
		depth := in.StackDepth()
		if depth == 0 {
			return false, nil
		}
		container, tokens := in.StackIndex(depth)
		isName := container == '{' && tokens%2 == 1
		switch {
		case isName && depth == 1:
			inServers = token.String() == "servers" && in.PeekKind() == '{'
		case inServers && depth == serversDepth && tokens == 0 && in.PeekKind() == '}':
			return true, nil
		case inServers && depth == entryDepth && isName && slices.Contains(fields, token.String()):
			return true, nil
		}
	}
}
