# `make dist` runs GoReleaser on this file as a snapshot, which needs no tag and publishes nothing.
version: 2
project_name: kubectl-openstack
dist: bin/release

snapshot:
  version_template: '{{ trimprefix .Env.VERSION "v" }}'

# GoReleaser can leave out only a whole build, so each platform is one. Nothing in the output comes from the building machine.
builds:
  - &build
    id: linux_amd64
    targets: [linux_amd64_v1]
    skip: '{{ not (contains .Env.PLATFORMS "linux/amd64") }}'
    main: ./cmd/kubectl-openstack
    env: [CGO_ENABLED=0, GOFLAGS=-mod=readonly, GOWORK=off]
    flags: [-trimpath, -buildvcs=false]
    mod_timestamp: "946684800"
    ldflags: ["-s -w -buildid= -X github.com/kubectl-openstack/kubectl-openstack/pkg/cli.version=v{{ .Version }}"]
  - {<<: *build, id: linux_arm64, targets: [linux_arm64_v8.0], skip: '{{ not (contains .Env.PLATFORMS "linux/arm64") }}'}
  - {<<: *build, id: darwin_amd64, targets: [darwin_amd64_v1], skip: '{{ not (contains .Env.PLATFORMS "darwin/amd64") }}'}
  - {<<: *build, id: darwin_arm64, targets: [darwin_arm64_v8.0], skip: '{{ not (contains .Env.PLATFORMS "darwin/arm64") }}'}
  - {<<: *build, id: windows_amd64, targets: [windows_amd64_v1], skip: '{{ not (contains .Env.PLATFORMS "windows/amd64") }}'}

archives:
  - &archive
    id: unix
    ids: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
    name_template: "kubectl-openstack_v{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    builds_info: &program {owner: root, group: root, mode: 0755, mtime: "2000-01-01T00:00:00Z"}
    files:
      - &licence {src: LICENSE, info: {<<: *program, mode: 0644}}
      - {src: krew/kubectl_complete-openstack, strip_parent: true, info: *program}
  - {<<: *archive, id: windows, ids: [windows_amd64], formats: [zip], files: [*licence]}

checksum:
  name_template: checksums.txt

# A test holds this entry and .krew.yaml together.
krews:
  - name: openstack
    skip_upload: true
    repository: {owner: kubectl-openstack, name: krew-index}
    url_template: https://github.com/kubectl-openstack/kubectl-openstack/releases/download/v{{ .Version }}/{{ .ArtifactName }}
    homepage: https://github.com/kubectl-openstack/kubectl-openstack
    short_description: Check and repair a cluster's OpenStack resources
    description: |
      Compares a Kubernetes cluster with the OpenStack project that it runs in:
      routes, security groups, addresses, load balancers and volumes. It explains
      what is wrong, traces a connection hop by hop, and plans the repair.
      Nothing is changed without --apply.
    caveats: |
      It reads OpenStack credentials from clouds.yaml or the OS_* variables.
      To try it without any:
        kubectl openstack check --demo

      For tab completion in kubectl 1.26 or later, on Linux and macOS:
        ln -s kubectl-openstack "${KREW_ROOT:-$HOME/.krew}/bin/kubectl_complete-openstack"
