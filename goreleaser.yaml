version: 2
project_name: doorman

before:
  hooks:
    - go run ./cmd/internal/cli/manual .manual

builds:
  - main: ./cmd/doorman
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/doorman/doorman/cmd/internal/cli.stampedVersion={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs
      - {src: .manual/man/*, dst: man, strip_parent: true}
      - {src: .manual/completions/*, dst: completions, strip_parent: true}

nfpms:
  - formats: [deb, rpm]
    description: Finds MCP servers, rates them, and holds agents to a reviewed registry
    maintainer: The doorman maintainers
    license: MIT
    section: admin
    contents:
      - {src: .manual/man/*, dst: /usr/share/man/man1/}
      - {src: .manual/completions/doorman.bash, dst: /usr/share/bash-completion/completions/doorman}
      - {src: .manual/completions/doorman.fish, dst: /usr/share/fish/vendor_completions.d/doorman.fish}
      - {src: .manual/completions/doorman.zsh, dst: /usr/share/zsh/vendor-completions/_doorman, packager: deb}
      - {src: .manual/completions/doorman.zsh, dst: /usr/share/zsh/site-functions/_doorman, packager: rpm}
      - {src: LICENSE, dst: /usr/share/doc/doorman/copyright}

checksum:
  name_template: checksums.txt

# CHANGELOG.md is the changelog.
changelog:
  disable: true
