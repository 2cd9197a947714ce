version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
  exclusions:
    rules:
      # A deferred clean-up has no one left to tell. Writes check their own Close.
      - linters: [errcheck]
        source: ^\s*defer \S+\.(Close|RemoveAll)\(
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
