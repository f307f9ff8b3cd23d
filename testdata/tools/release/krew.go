package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"text/template"
)

const krewManifest = `# Written by make dist. In a krew index, this file is named sveltos.yaml.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: sveltos
spec:
  version: {{.Version}}
  shortDescription: See what Project Sveltos will do to a fleet
  description: |
    Works out cluster labels, profiles, prerequisites and health checks, from
    files or from a live management cluster. It shows what a change will deploy
    and withdraw before the merge, and can apply the labels.
  caveats: |
    The KRM function, sveltos-fn, is beside the plugin in krew's store, and not
    on PATH. To set up completion, see: kubectl sveltos completion --help
  platforms:
{{- range .Archives}}
  - selector:
      matchLabels: {os: {{.OS}}, arch: {{.Arch}}}
    uri: {{.URI}}
    sha256: "{{.Sum}}"
    bin: kubectl-sveltos{{if eq .OS "windows"}}.exe{{end}}
{{- end}}
`

// writeKrewManifest lists the archives in goreleaser's checksums. Without a url, each has only its file name.
func writeKrewManifest(out io.Writer, checksums, version, url string) error {
	sums, err := os.ReadFile(checksums)
	if err != nil {
		return err
	}
	if url != "" {
		url = strings.TrimSuffix(url, "/") + "/"
	}
	type archive struct{ Sum, URI, OS, Arch string }
	var archives []archive
	line := regexp.MustCompile(`(?m)^([0-9a-f]{64})  (\S+_([a-z]+)_([a-z0-9]+)\.(?:tar\.gz|zip))$`)
	for _, field := range line.FindAllStringSubmatch(string(sums), -1) {
		archives = append(archives, archive{field[1], url + field[2], field[3], field[4]})
	}
	if len(archives) == 0 {
		return fmt.Errorf("%s lists no archive", checksums)
	}
	return template.Must(template.New("").Parse(krewManifest)).Execute(out, struct {
		Version  string
		Archives []archive
	}{version, archives})
}
