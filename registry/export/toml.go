package export

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/doorman/doorman/internal/file/textfile"
)

// quote writes a TOML string, which the library does only as part of a document.
func quote(text string) string {
	line, _ := toml.Marshal(map[string]string{"k": text})
	return strings.TrimSpace(strings.TrimPrefix(string(line), "k = "))
}

// tomlKey quotes a name only if TOML needs it.
func tomlKey(name string) string {
	if name != "" && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_-") == "" {
		return name
	}
	return quote(name)
}

// replaceTables puts tables in the place of a file's mcp_servers, and keeps every other line and all comments.
func replaceTables(existing []byte, tables string) ([]byte, error) {
	newline := textfile.Newline(existing)
	text := strings.TrimRight(withoutTables(string(existing), newline), "\r\n")
	if text != "" {
		text += newline + newline
	}
	text += strings.ReplaceAll(tables, "\n", newline)
	if !readsBack(text, existing, tables) {
		return nil, fmt.Errorf("its %[1]s cannot be told from the rest; remove them, or write them as [%[1]s.NAME] tables", codexTable)
	}
	return []byte(text), nil
}

// withoutTables drops the lines of mcp_servers, but for their comments.
func withoutTables(text, newline string) string {
	header := regexp.MustCompile(`^\s*\[\[?\s*["']?([\w-]+)[^#]*\]\s*(#.*)?\s*$`)
	var kept strings.Builder
	inside := false
	gap := "" // one blank line, where dropped tables had any
	for line := range strings.Lines(text) {
		if match := header.FindStringSubmatch(line); match != nil {
			inside = match[1] == codexTable
		}
		trimmed := strings.TrimSpace(line)
		switch {
		case !inside || strings.HasPrefix(trimmed, "#"):
			kept.WriteString(gap + line)
			gap = ""
		case trimmed == "" && kept.Len() > 0 && !strings.HasSuffix(kept.String(), newline+newline):
			gap = newline
		}
	}
	return kept.String()
}

// readsBack reports whether text means what existing does with tables as its mcp_servers.
// Editing by lines can go wrong, as in a multi-line string that looks like a header.
func readsBack(text string, existing []byte, tables string) bool {
	want, got := map[string]any{}, map[string]any{}
	if toml.Unmarshal(existing, &want) != nil {
		return false
	}
	delete(want, codexTable)
	if toml.Unmarshal([]byte(tables), &want) != nil || toml.Unmarshal([]byte(text), &got) != nil {
		return false
	}
	return reflect.DeepEqual(want, got)
}
