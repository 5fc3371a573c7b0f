version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - intrange
    - modernize
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    errcheck:
      exclude-functions:
        # Messages for people: there is nowhere left to report their failure.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
  exclusions:
    rules:
      # Deferred closes are for readers. Files that were written are closed and checked in line.
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(\)'
      # Examples end with log.Fatal, as the standard library's do.
      - linters: [gocritic]
        path: example_test\.go
        text: exitAfterDefer
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
