package scratch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/doorman/doorman/internal/test/testenv"
)

func TestKeepsRegistriesAndNoSecret(t *testing.T) {
	m := testenv.Machine(t)
	m.Env = map[string]string{
		"PATH": "/bin", "NOTES_TOKEN": "hunter2", "SSH_AUTH_SOCK": "hunter2", "NODE_OPTIONS": "hunter2", "npm_config__authToken": "hunter2",
		"PIP_INDEX_URL": "https://me:hunter2@pypi.example/simple", "npm_config_@acme:registry": "https://npm.example/", "MIRROR": "mirror.example",
	}
	want := map[string][2]string{
		".npmrc": {
			"\uFEFFregistry=https://${MIRROR}/\r\n@acme:registry = https://npm.example/\r\n//npm.example/:_authToken=hunter2\r\n",
			"registry=https://mirror.example/\n@acme:registry = https://npm.example/\n",
		},
		".config/uv/uv.toml": {"[[index]]\nurl = \"https://me:hunter2@pypi.example/\"\n", "[[index]]\nurl = \"https://pypi.example/\"\n"},
		".yarnrc.yml":        {"npmRegistryServer: https://npm.example\nnpmAuthToken: hunter2\n", "npmRegistryServer: https://npm.example\nnpmAuthToken: \"\"\n"},
	}
	for name, text := range want {
		testenv.WriteFile(t, filepath.Join(m.Home, name), text[0])
	}
	h, err := New(m)
	if err != nil {
		t.Fatal(err)
	}
	env := h.Environ()
	for _, pair := range []string{"HOME=" + h.Dir, "PATH=/bin", "PIP_INDEX_URL=https://pypi.example/simple", "npm_config_@acme:registry=https://npm.example/"} {
		if !slices.Contains(env, pair) || strings.Contains(strings.Join(env, " "), "hunter2") {
			t.Errorf("want %s and no secret in %v", pair, env)
		}
	}
	for name, text := range want {
		if got, _ := os.ReadFile(filepath.Join(h.Dir, name)); string(got) != text[1] {
			t.Errorf("%s is %q, want %q", name, got, text[1])
		}
	}
	if err := h.Remove(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(h.Dir); err == nil {
		t.Error("the scratch home is still there")
	}
}
