version: "2"
run:
  build-tags: [integration]
  allow-parallel-runners: true
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, nilnesserr, unconvert, unparam, usetesting, wastedassign]
  settings:
    staticcheck:
      # Hadoop's messages start with a capital letter, and gostream repeats them.
      checks: [all, -ST1005]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
