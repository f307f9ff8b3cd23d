version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocognit
    - gocritic
    - gosec
    - lll
    - misspell
    - nilerr
    - nolintlint
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        offline:
          files: ["**/engine/**", "**/krmfn/**", "**/cmd/sveltos-fn/**"]
          deny:
            - pkg: k8s.io/client-go
              desc: the engine and the function never reach a cluster
            - pkg: k8s.io/cli-runtime
              desc: only the plugin reads a kubeconfig
            - pkg: github.com/spf13/cobra
              desc: only the plugin has a command line
            - pkg: github.com/kubectl-sveltos/kubectl-sveltos/plugin
              desc: imports go from the front ends to the engine
    gocognit:
      min-complexity: 25
    lll:
      line-length: 140
      tab-width: 4
    gosec:
      excludes:
        - G104 # errcheck does this, and knows which writes cannot fail
        - G404 # randomness here is seeded, so that runs repeat
        # A command-line tool reads, writes and runs what its user names, with ordinary permissions.
        - G122
        - G204
        - G301
        - G304
        - G306
        - G702
        - G703
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [gocognit, lll]
        path: _test\.go$

formatters:
  enable: [gofmt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
