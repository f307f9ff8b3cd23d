# `make dist` runs this, and sets RELEASE.
version: 2
project_name: kubectl-sveltos

builds:
- &build
  id: kubectl-sveltos
  binary: kubectl-sveltos
  main: ./cmd/kubectl-sveltos
  env: [CGO_ENABLED=0]
  flags: [-trimpath]
  ldflags: ['-s -w -X {{ .ModulePath }}/engine.version=v{{ .Version }}']
  mod_timestamp: '{{ .CommitTimestamp }}'
  goos: [linux, darwin, windows]
  goarch: [amd64, arm64]
- <<: *build
  id: sveltos-fn
  binary: sveltos-fn
  main: ./cmd/sveltos-fn

archives:
- name_template: '{{ .ProjectName }}_v{{ .Version }}_{{ .Os }}_{{ .Arch }}'
  formats: [tar.gz]
  format_overrides:
  - {goos: windows, formats: [zip]}
  files:
  - LICENSE
  - {src: plugin/kubectl_complete-sveltos, strip_parent: true}

checksum:
  name_template: checksums.txt

snapshot:
  version_template: '{{ trimprefix .Env.RELEASE "v" }}'

changelog:
  disable: true
