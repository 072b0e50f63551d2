apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: openstack
spec:
  version: {{ .TagName }}
  homepage: https://github.com/kubectl-openstack/kubectl-openstack
  shortDescription: Check and repair a cluster's OpenStack resources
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
  platforms:
  - selector:
      matchLabels: {os: linux, arch: amd64}
    {{ addURIAndSha "https://github.com/kubectl-openstack/kubectl-openstack/releases/download/{{ .TagName }}/kubectl-openstack_{{ .TagName }}_linux_amd64.tar.gz" .TagName }}
    bin: kubectl-openstack
  - selector:
      matchLabels: {os: linux, arch: arm64}
    {{ addURIAndSha "https://github.com/kubectl-openstack/kubectl-openstack/releases/download/{{ .TagName }}/kubectl-openstack_{{ .TagName }}_linux_arm64.tar.gz" .TagName }}
    bin: kubectl-openstack
  - selector:
      matchLabels: {os: darwin, arch: amd64}
    {{ addURIAndSha "https://github.com/kubectl-openstack/kubectl-openstack/releases/download/{{ .TagName }}/kubectl-openstack_{{ .TagName }}_darwin_amd64.tar.gz" .TagName }}
    bin: kubectl-openstack
  - selector:
      matchLabels: {os: darwin, arch: arm64}
    {{ addURIAndSha "https://github.com/kubectl-openstack/kubectl-openstack/releases/download/{{ .TagName }}/kubectl-openstack_{{ .TagName }}_darwin_arm64.tar.gz" .TagName }}
    bin: kubectl-openstack
  - selector:
      matchLabels: {os: windows, arch: amd64}
    {{ addURIAndSha "https://github.com/kubectl-openstack/kubectl-openstack/releases/download/{{ .TagName }}/kubectl-openstack_{{ .TagName }}_windows_amd64.zip" .TagName }}
    bin: kubectl-openstack.exe
