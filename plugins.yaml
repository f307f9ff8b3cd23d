# Written by make dist. In a krew index, this file is named sveltos.yaml.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: sveltos
spec:
  version: v0.0.0-g914caac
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
    uri: kubectl-sveltos_v0.0.0-g914caac_darwin_amd64.tar.gz
    sha256: "54d66dca64d203cd085a85d97f3a6f4b3e07a56af8a4ec6c8c1e93da440c5bb8"
    bin: kubectl-sveltos
  - selector:
      matchLabels: {os: darwin, arch: arm64}
    uri: kubectl-sveltos_v0.0.0-g914caac_darwin_arm64.tar.gz
    sha256: "3d5df472bcd64151874530ef89ca4ffe9149a69fc55504a4b39fae90b3f7aec8"
    bin: kubectl-sveltos
  - selector:
      matchLabels: {os: linux, arch: amd64}
    uri: kubectl-sveltos_v0.0.0-g914caac_linux_amd64.tar.gz
    sha256: "11bea71bfc15cd54c66c8f228b0e89aad35d0122b28f9f1d8de0f2513f27d703"
    bin: kubectl-sveltos
  - selector:
      matchLabels: {os: linux, arch: arm64}
    uri: kubectl-sveltos_v0.0.0-g914caac_linux_arm64.tar.gz
    sha256: "63b67b2570c2c6c929c090700f129e5340fd77bc387a878ddb33c239bdf80f12"
    bin: kubectl-sveltos
  - selector:
      matchLabels: {os: windows, arch: amd64}
    uri: kubectl-sveltos_v0.0.0-g914caac_windows_amd64.zip
    sha256: "2705dc23ece10dbf4735d77bffe9a669c8e6ac4a36c41a37092545beef80dee8"
    bin: kubectl-sveltos.exe
  - selector:
      matchLabels: {os: windows, arch: arm64}
    uri: kubectl-sveltos_v0.0.0-g914caac_windows_arm64.zip
    sha256: "0498603379854230f41c4ba80b111df2b3d5521c5e72edc1cef5e12f4ea16069"
    bin: kubectl-sveltos.exe
