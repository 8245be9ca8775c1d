package secrets

import (
	"strings"
	"testing"
)

func TestALoginWithoutASchemeIsFoundAndRedacted(t *testing.T) {
	for _, value := range []string{
		"app/tiger@db.example:1521/shop", "app/tiger@db.example", "app/tiger@//db:1521/shop", "app/tiger@10.0.0.5/shop",
		"c##app/tiger@localhost/XE", "app/ti@tiger@db:1521", "app/tiger@(DESCRIPTION=(ADDRESS=x))", "app/Xtiger2@ORCL",
		"--connect=app/tiger@db:1521", "jdbc:oracle:thin:app/tiger@db:1521:shop", "sql -S app/tiger@db:1521/shop", "app:tiger@db:5432/shop",
	} {
		if got, ok := InValue("", value); !ok || got.Kind != kindPassword || strings.Contains(Redact(value), "tiger") {
			t.Errorf("%s gives %v, and is shown as %s", value, got, Redact(value))
		}
	}
}

func TestPackagesAndReferencesAreNoLogins(t *testing.T) {
	for _, value := range []string{
		"@acme/files@1.2.0", "acme/files@v1.2.x", "acme/Files2@main", "acme/files@feature/x", "acme/Files2@9f2c41d", "npm:files@1.0.0",
		"mcp/fetch@sha256:" + hex32, "node:22@sha256:" + hex32, "go.example/acme/files@latest", "node_modules/@acme/files", "ann@h.example",
		"mailto:ann@h.example", "git@h.example:acme/files", "app/${PASSWORD}@db:1521/shop", "user/password@db:1521/shop",
	} {
		if got, ok := InValue("", value); ok {
			t.Errorf("%s gives %v", value, got)
		}
	}
}
