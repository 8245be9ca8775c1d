package schedules_test

import (
	"path/filepath"
	"testing"

	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/schedules"
)

// No shell reads an env file, so a name in it may start with a digit.
func TestEnvFileNameMayStartWithADigit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "env")
	testenv.WriteFile(t, path, "1PASSWORD_TOKEN=dummy\n")
	variables, err := schedules.ReadEnvFile(path)
	if err != nil || variables["1PASSWORD_TOKEN"] != "dummy" {
		t.Errorf("got %v, %v", variables, err)
	}
}
