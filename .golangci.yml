version: "2"

linters:
  default: standard
  enable: [depguard, errorlint, ginkgolinter, nolintlint, revive, unconvert]
  settings:
    depguard:
      # Imports go cmd -> runner -> {suites, probes, reports}. Only the built-in suites also read probes.
      rules:
        reports:
          files: ["${base-path}/reports/**"]
          deny:
            - &runner {pkg: github.com/npusmoke/npusmoke/runner, desc: only cmd imports runner}
            - &suites {pkg: github.com/npusmoke/npusmoke/suites, desc: the leaves do not import each other}
            - &probes {pkg: github.com/npusmoke/npusmoke/probes, desc: the leaves do not import each other}
        probes:
          files: ["${base-path}/probes/**"]
          deny:
            - *runner
            - *suites
            - &reports {pkg: github.com/npusmoke/npusmoke/reports, desc: the leaves do not import each other}
        suites:
          files: ["${base-path}/suites/**"]
          deny: [*runner, *reports]
        catalog:
          files: ["${base-path}/suites/*.go"]
          deny: [*probes]
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: package-comments
        - name: exported
          arguments: [disable-stuttering-check]
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
