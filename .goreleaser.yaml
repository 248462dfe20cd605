version: 2
project_name: fakebroker
builds:
  - main: ./cmd/fakebroker
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]
archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, docs/*, examples/*.yaml]
snapshot:
  version_template: "0.0.0-{{ .ShortCommit }}"
