package riskmap

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/doorman/doorman/internal/test/testenv"
)

func TestSearchNamesSensitiveFiles(t *testing.T) {
	m := testenv.Machine(t)
	for _, file := range []string{
		".ssh/id_rsa", "app/.env", "app/.env.example", "app/tls/server.key", "app/id_rsa.pub", "app/node_modules/x/.env", "Documents/.env", "deep/a/b/c/d/.env",
	} {
		testenv.WriteFile(t, filepath.Join(m.Home, file), "")
	}
	for _, c := range []struct{ os, root, want string }{
		{"linux", filepath.Join(m.Home, "app"), "{[.env tls/server.key] false}"},
		{"linux", filepath.Join(m.Home, "deep"), "{[] true}"},
		{"linux", filepath.Join(m.Home, "absent"), "{[] true}"},
		{"linux", "", "{[] true}"},
		{"linux", m.Root, "{[home/u/.ssh home/u/Documents/.env home/u/app/.env home/u/app/tls/server.key] true}"},
		{"darwin", m.Home, "{[.ssh app/.env app/tls/server.key] true}"},
	} {
		m.OS = c.os
		if got := fmt.Sprint(search(m, c.root)); got != c.want {
			t.Errorf("%s on %s: got %s, want %s", c.root, c.os, got, c.want)
		}
	}
}
