# What .ci/release has GoReleaser build. It fills in the two lists of targets, which cannot be templates, and adds dist.
version: 2
project_name: lakefill
release: {disable: true}
snapshot:
  version_template: "{{ .Env.RELEASE_VERSION }}"

builds:
  - id: slim
    main: ./cmd/lakefill
    binary: lakefill
    env: [CGO_ENABLED=0]
    targets: [EVERY_TARGET]
    ldflags: &stripped
      - -s -w -X {{ .ModulePath }}/cmd/internal/frame.release={{ .Version }}
      - -X {{ .ModulePath }}/cmd/internal/frame.revision={{ .Env.RELEASE_REVISION }}
  - id: slim-lint
    main: ./cmd/lakefill-lint
    binary: lakefill-lint
    env: [CGO_ENABLED=0]
    targets: [EVERY_TARGET]
    ldflags: *stripped
  - id: full
    main: ./cmd/lakefill
    binary: lakefill
    env: [CGO_ENABLED=1]
    targets: [THIS_TARGET]
    ldflags: *stripped
  - id: full-lint
    main: ./cmd/lakefill-lint
    binary: lakefill-lint
    env: [CGO_ENABLED=0]
    targets: [THIS_TARGET]
    ldflags: *stripped

archives:
  - id: slim
    ids: [slim, slim-lint]
    name_template: "lakefill-slim-{{ .Version }}-{{ .Os }}-{{ .Arch }}"
    wrap_in_directory: true
    files: &manual [README.md, docs, schemas, LICENSE*]
    format_overrides: &zip_for_windows
      - {goos: windows, formats: [zip]}
  - id: full
    ids: [full, full-lint]
    name_template: "lakefill-full-{{ .Version }}-{{ .Os }}-{{ .Arch }}"
    wrap_in_directory: true
    files: *manual
    format_overrides: *zip_for_windows

checksum:
  name_template: "lakefill-{{ .Version }}.sha256"
