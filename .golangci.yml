version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - exhaustive
    - gocritic
    - lll
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    errcheck:
      # Output to the user's terminal has nowhere else to report a failure.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    exhaustive:
      # Events and origins must be handled in full. A rule about steps or scores picks out a few kinds.
      ignore-enum-types: '^should-compact/(session|signals|seam|internal/shell|internal/checkpoint)\.|^reflect\.'
    lll:
      tab-width: 4
    # The layout that docs/architecture.md describes.
    depguard:
      rules:
        store:
          files: ["!$test", "!**/internal/engine/**"]
          deny:
            - { pkg: should-compact/internal/store, desc: only the engine touches state }
        hosts-by-name:
          files: ["!$test", "!**/internal/host/hosts/**", "!**/hooks/*.go"]
          deny:
            - { pkg: should-compact/internal/host/claude, desc: go through host.Host }
            - { pkg: should-compact/internal/host/opencode, desc: go through host.Host }
            - { pkg: should-compact/internal/host/pi, desc: go through host.Host }
        below-the-engine:
          files:
            - "!$test"
            - "!**/main.go"
            - "!**/hooks/*.go"
            - "!**/internal/{cli,relay,mcp,replay,fixture}/**"
          deny:
            - { pkg: should-compact/internal/engine, desc: a host or a feature is called by the engine }
            - { pkg: should-compact/hooks, desc: a way in is called by the command line }
            - { pkg: should-compact/internal/relay, desc: a way in is called by the command line }
            - { pkg: should-compact/internal/mcp, desc: a way in is called by the command line }
        state-machine:
          files: ["**/internal/compaction/*.go", "!$test"]
          list-mode: strict
          allow: [cmp, slices, time, should-compact/internal/inventory]
        pure:
          files: ["**/{session,signals,seam}/*.go", "!$test"]
          list-mode: strict
          allow:
            - cmp
            - errors
            - fmt
            - maps
            - math
            - slices
            - strings
            - time
            - unicode
            - should-compact/session
            - should-compact/signals
            - should-compact/internal/names
            - should-compact/internal/plain
            - should-compact/internal/redact
            - should-compact/internal/shell
            - should-compact/internal/tokens
  exclusions:
    presets: [std-error-handling]
    rules:
      # A struct tag cannot be wrapped, and a test's table reads best with a case to a line.
      - { linters: [lll], source: jsonschema }
      - { linters: [lll], path: _test\.go }
formatters:
  enable: [gofmt]
issues:
  max-same-issues: 0
  max-issues-per-linter: 0
