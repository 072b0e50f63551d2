version: "2"
run:
  build-tags: [e2e]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    misspell:
      # Neutron spells one error type so.
      ignore-rules: [entites]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
