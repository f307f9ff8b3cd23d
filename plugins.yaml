# Written by make dist. In a krew index, this file is named sveltos.yaml.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: sveltos
spec:
  version: v0.0.0-g7ee178b
  shortDescription: See what Project Sveltos will do to a fleet
  description: |
    Works out cluster labels, profiles, prerequisites and health checks, from
    files or from a live management cluster. It shows what a change will deploy
    and withdraw before the merge, and can apply the labels.
  caveats: |
    The KRM function, sveltos-fn, is beside the plugin in krew's store, and not
    on PATH. To set up completion, see: kubectl sveltos completion --help
  platforms:
  - selector:
      matchLabels: {os: darwin, arch: amd64}
    uri: kubectl-sveltos_v0.0.0-g7ee178b_darwin_amd64.tar.gz
    sha256: "f4b5d45837b3735cb0d4dedb56279e52116f8d853960cee35098dc261628ec1a"
    bin: kubectl-sveltos
  - selector:
      matchLabels: {os: darwin, arch: arm64}
    uri: kubectl-sveltos_v0.0.0-g7ee178b_darwin_arm64.tar.gz
    sha256: "a9d068ce5ae3ff58fbedc4070c1de6633277aa5eb2baafdc4fe02e63ba016658"
    bin: kubectl-sveltos
  - selector:
      matchLabels: {os: linux, arch: amd64}
    uri: kubectl-sveltos_v0.0.0-g7ee178b_linux_amd64.tar.gz
    sha256: "b4448e66fa68b17ac87e30aa3ae6650e9320046acdba2ca368534cea96f11eef"
    bin: kubectl-sveltos
  - selector:
      matchLabels: {os: linux, arch: arm64}
    uri: kubectl-sveltos_v0.0.0-g7ee178b_linux_arm64.tar.gz
    sha256: "873ab080d02d5ebd3727a25584ab54fe85c1fc9f3ec5b0acbaa5abd10fd8689b"
    bin: kubectl-sveltos
  - selector:
      matchLabels: {os: windows, arch: amd64}
    uri: kubectl-sveltos_v0.0.0-g7ee178b_windows_amd64.zip
    sha256: "f0762a2a4898812f37c10393709db2626bf0edab3e044175a1e5fbf53d850434"
    bin: kubectl-sveltos.exe
  - selector:
      matchLabels: {os: windows, arch: arm64}
    uri: kubectl-sveltos_v0.0.0-g7ee178b_windows_arm64.zip
    sha256: "f646ef3d456d95d85cce9d5479c401a39ebf46fd4b2bff6106b14e39ed5ed541"
    bin: kubectl-sveltos.exe
