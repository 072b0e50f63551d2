name: release

on:
  push:
    tags: ["v*.*.*"]

permissions:
  contents: read

env:
  IMAGE: ${{ vars.IMAGE_REPOSITORY }}
  GORELEASER: goreleaser

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - run: ': "${IMAGE:?set the repository variable IMAGE_REPOSITORY; see docs/releasing.md}"'
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache: false
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: v2.11.2
          install-only: true
      - run: make test
      - run: make dist VERSION="$GITHUB_REF_NAME"
      - run: make install-test
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist/
          if-no-files-found: error
      - run: make image VERSION="$GITHUB_REF_NAME"
      - name: Package the chart
        run: |
          sed -i "s|registry.example.com/kubectl-openstack|$IMAGE|" docs/deploy/chart/values.yaml
          helm package docs/deploy/chart --version "${GITHUB_REF_NAME#v}" --app-version "$GITHUB_REF_NAME" --destination bin/image
      - uses: actions/upload-artifact@v4
        with:
          name: image
          path: bin/image/
          if-no-files-found: error

  # Only this job can write, and it runs none of the repository's code.
  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - uses: actions/download-artifact@v4
        with:
          name: image
          path: image
      - name: Push the image
        run: |
          skopeo login "${IMAGE%%/*}" --username "$REGISTRY_USER" --password-stdin <<<"$REGISTRY_PASSWORD"
          skopeo copy --all oci-archive:image/image.tar.gz "docker://$IMAGE:$GITHUB_REF_NAME"
        env:
          REGISTRY_USER: ${{ secrets.REGISTRY_USER || github.actor }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
      - run: gh release create "$GITHUB_REF_NAME" dist/* image/*.tgz --verify-tag --generate-notes --prerelease="$PRERELEASE"
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
