version: "2"
run:
  tests: true
  allow-parallel-runners: true
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
    rules:
      # staticcheck knows only the standard library's tag options.
      - {linters: [staticcheck], text: 'SA5008.*embed'}
  settings:
    depguard:
      rules:
        offline:
          files: ["**/discovery/**", "**/registry/**", "!$test"]
          deny:
            - {pkg: net/http, desc: scans and decisions use no network}
            - {pkg: os/exec, desc: scans and decisions start nothing}
        leaves:
          list-mode: lax
          files: ["**/internal/identity/*", "**/registry/manifest/*", "**/internal/secrets/*", "!$test"]
          allow: [github.com/doorman/doorman/internal/secrets, github.com/doorman/doorman/internal/wordlist]
          deny:
            - {pkg: github.com/doorman/doorman, desc: "identity, manifest and secrets are leaves"}
        below-diffs:
          files: ["**/discovery/**", "**/registry/**", "**/poller/**", "!$test"]
          deny:
            - {pkg: github.com/doorman/doorman/diffs, desc: imports point from diffs down}
            - {pkg: github.com/doorman/doorman/internal/hook, desc: the engine does not know its front doors}
            - {pkg: github.com/doorman/doorman/internal/proxy, desc: the engine does not know its front doors}
        registry:
          files: ["**/registry/**", "!$test"]
          deny:
            - {pkg: github.com/doorman/doorman/discovery, desc: the registry and the engine take plain values}
            - {pkg: github.com/doorman/doorman/poller, desc: the registry and the engine take plain values}
        below-cli:
          files: ["$all", "!**/cmd/**", "!**/internal/cli/manual/**", "!$test"]
          deny:
            - {pkg: github.com/doorman/doorman/cmd/internal/cli, desc: only main imports the command line}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
