package schedules

import (
	"fmt"
	"strings"

	"github.com/doorman/doorman/internal/file/textfile"
)

// ReadEnvFile reads lines of NAME=value. Values are literal; one pair of quotes around them is dropped.
// No path means no variables.
func ReadEnvFile(path string) (map[string]string, error) {
	variables := map[string]string{}
	if path == "" {
		return variables, nil
	}
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	for i, line := range strings.Split(string(text), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		name, value, ok := strings.Cut(strings.TrimPrefix(line, "export "), "=")
		name = strings.TrimSpace(name)
		if !ok || !isVariableName(name) {
			// The line may be a bare token, so it is not quoted.
			return nil, fmt.Errorf("%s:%d: write one variable a line, as NAME=value", path, i+1)
		}
		variables[name] = unquote(strings.TrimSpace(value))
	}
	return variables, nil
}

func isVariableName(name string) bool {
	return name != "" && strings.Trim(strings.ToUpper(name), "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == ""
}

func unquote(value string) string {
	last := len(value) - 1
	if last > 0 && value[0] == value[last] && (value[0] == '"' || value[0] == '\'') {
		return value[1:last]
	}
	return value
}
