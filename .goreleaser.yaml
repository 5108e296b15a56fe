# docs/releasing.md says how to try this file without publishing.
version: 2
project_name: mcpassay

builds:
  - main: ./cmd/mcpassay
    env:
      - CGO_ENABLED=0
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags:
      - -s -w -X github.com/mcpassay/mcpassay/internal/buildinfo.version={{ .Version }}
    # With -trimpath, this makes a commit build to the same bytes every time.
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - docs/*

sboms:
  - artifacts: archive
    args: [$artifact, --output, spdx-json=$document]
    env:
      - SYFT_CHECK_FOR_APP_UPDATE=false

checksum:
  name_template: checksums.txt

# One keyless signature covers every archive and SBOM, through their checksums.
signs:
  - artifacts: checksum
    cmd: cosign
    signature: ${artifact}.sigstore.json
    args: [sign-blob, --yes, "--bundle=${signature}", "${artifact}"]

changelog:
  use: git

release:
  # The workflow publishes the draft once the provenance is attested.
  draft: true
  replace_existing_draft: true
  prerelease: auto
