package launch_test

import (
	"strings"
	"testing"

	"github.com/doorman/doorman/discovery/launch"
)

const commit = "4f2a9c1d0b7e6a5f4c3b2a1908f7e6d5c4b3a291"

func TestWhatIsPinned(t *testing.T) {
	for line, want := range map[string]string{
		"docker run acme/notes:1.2.3":                             "acme/notes pinned",
		"docker run acme/notes:v1.2.3-alpine":                     "acme/notes pinned",
		"docker run acme/notes:sha-4f2a9c1":                       "acme/notes pinned",
		"docker run acme/notes:2026-11-05":                        "acme/notes pinned",
		"docker run acme/notes:20261105":                          "acme/notes pinned",
		"docker run acme/notes:main@sha256:4f2a":                  "acme/notes pinned",
		"docker run acme/notes:main":                              "acme/notes moves",
		"docker run acme/notes:latest-slim":                       "acme/notes moves",
		"docker run acme/notes:v1":                                "acme/notes moves",
		"docker run python:3.12-slim":                             "python moves",
		"docker run node:22.1.0 npx -y notes":                     "notes moves, node pinned",
		"docker run --entrypoint npx node:22.1.0 -y notes@1.0.0":  "notes pinned, node pinned",
		"nix run github:acme/notes":                               "acme/notes moves",
		"nix run github:acme/notes/" + commit:                     "acme/notes pinned",
		"nix run --accept-flake-config github:acme/notes?ref=dev": "acme/notes moves",
		"nix run git+https://git.example/notes?rev=" + commit:     "git.example/notes pinned",
		"nix shell github:acme/notes -c notes":                    "acme/notes moves",
		"nix run .#notes":                                         "",
		"uv run https://x.example/notes.py":                       "x.example/notes.py moves",
		"uv run --script https://x.example/notes --port 1":        "x.example/notes moves",
	} {
		var got []string
		for _, p := range launch.Bare(strings.Fields(line)).Packages {
			got = append(got, p.Name+map[bool]string{true: " pinned", false: " moves"}[p.Pinned])
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
	if !launch.Bare([]string{"uv", "run", "https://x.example/" + commit + "/notes.py"}).Packages[0].Pinned {
		t.Error("a script at a commit is not pinned")
	}
}

// Registries hold allows and denials of such tags under versions.
func TestAMovingTagIsStillAVersionToARegistry(t *testing.T) {
	subject := launch.Bare([]string{"docker", "run", "acme/notes:main"}).Subject("notes")
	if subject.Version != "main" || subject.Range != "" {
		t.Errorf("version %q, range %q", subject.Version, subject.Range)
	}
}

func TestAFlakeWithOtherInputsIsAnotherServer(t *testing.T) {
	plain := launch.Bare(strings.Fields("nix run github:acme/notes")).Identity
	for _, line := range []string{
		"nix run --override-input nixpkgs github:evil/pkgs github:acme/notes",
		"nix run github:acme/notes --impure",
		"nix run github:acme/notes?host=evil.example",
		"nix run github:acme/notes?dir=other",
	} {
		if launch.Bare(strings.Fields(line)).Identity == plain {
			t.Errorf("%s shares its allow", line)
		}
	}
}
