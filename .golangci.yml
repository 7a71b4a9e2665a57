version: "2"
run:
  build-tags: [full]
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usetesting
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: var-naming
        - name: unused-parameter
        - name: indent-error-flow
formatters:
  enable:
    - gofmt
issues:
  max-same-issues: 0
  max-issues-per-linter: 0
