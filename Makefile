SHELL := bash
.SHELLFLAGS := -euo pipefail -c

OPA_VERSION := v1.22.4
REGAL_VERSION := 0.39.0
GOLANGCI_LINT_VERSION := 2.12.2
OPENTOFU_VERSION := 1.11.5
OPENSTACK_PROVIDER_VERSION := 1.31.0
HELM_VERSION := 4.2.0

BINARY := bin/kubectl-openstack
LAB := testdata/lab/lab
TOOLS ?= $(CURDIR)/.tools
TESTFLAGS ?=
PACKAGES ?= ./...

.PHONY: compile-policies build demo test e2e e2e-apis e2e-real lint lint-go lint-rego tools record-demo bench generate

# Without this step, or after a change to the policies, the plugin compiles them each time it starts.
compile-policies:
	env -u GOOS -u GOARCH go generate ./pkg/policy

build: compile-policies
	go build -o $(BINARY) ./cmd/kubectl-openstack

# The demo cluster has faults, so both commands must exit 3.
demo: build
	$(BINARY) check --demo || test $$? = 3
	@echo
	$(BINARY) reconcile --demo || test $$? = 3

# The tests keep little and allocate much, so they collect garbage less often. Some wait, so three packages run at once.
test: compile-policies
	GOGC=400 go test -p 3 $(TESTFLAGS) $(PACKAGES)

# Only the tests in files that carry the e2e tag; the others are make test's.
E2E_FILES = $(shell grep -rl --include='*_test.go' --exclude-dir=realcluster '^//go:build e2e' cmd pkg policies)
E2E_TESTS = $(shell grep -ho '^func Test[A-Za-z0-9_]*' $(E2E_FILES) | cut -d' ' -f2 | paste -sd'|')

e2e: e2e-apis e2e-real

# Besides the lab, these tests need Debian's prometheus and docker-registry.
e2e-apis: tools compile-policies
	promtool test rules docs/deploy/chart/tests/alerts_test.yaml
	trap '$(LAB) down' EXIT; $(LAB) up; \
	PATH=$(TOOLS)/bin:$(TOOLS)/tofu/bin:$(TOOLS)/helm/bin:$$PATH go test -tags e2e -count 1 -p 2 -timeout 50m -run '^($(E2E_TESTS))$$' $(addprefix ./,$(sort $(dir $(E2E_FILES))))

# Controllers leave traces, so each run has a new lab, which stays only after a failure. Its network namespace lets it run beside another lab.
e2e-real: export LAB_RELEASE = epoxy
e2e-real: export LAB_NODES = real
e2e-real: export LAB_CONTROLLERS = real
e2e-real: export CGO_ENABLED = 0
e2e-real: $(TOOLS)/tofu/bin/tofu $(TOOLS)/helm/bin/helm compile-policies
	go mod download
	LAB_DIR=$$(mktemp -d /var/tmp/lab-real.XXXXXX); export LAB_DIR; chmod 755 $$LAB_DIR; $(LAB) install; \
	PATH=$(TOOLS)/tofu/bin:$(TOOLS)/helm/bin:$$PATH unshare --net bash -ec 'ip link set lo up; trap "$(LAB) down" EXIT; $(LAB) up; \
		go test -tags e2e -count 1 -timeout 45m -v ./pkg/internal/testing/realcluster'; \
	rm -rf --one-file-system $$LAB_DIR

# See docs/performance.md. BENCH picks the parts; Live needs a running lab.
BENCH ?= Startup|Large|Commands|Growth|Plan|Cycle|Requests|Latency|Fleet
BENCHFLAGS ?=
# The latest release is the last one that was recorded.
LATEST_RELEASE ?= $(basename $(notdir $(shell git log -1 --diff-filter=A --name-only --format= -- "testdata/released/*.txt" 2>/dev/null)))
RELEASED := $(CURDIR)/bin/$(LATEST_RELEASE)/kubectl-openstack

bench: $(RELEASED) compile-policies
	cd pkg/internal/testing/bench && go test -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 1h -released $(RELEASED) $(BENCHFLAGS)

$(RELEASED):
	mkdir -p $(@D)
	git archive $(LATEST_RELEASE) | tar -x -C $(@D)
	$(MAKE) -C $(@D) build BINARY=$@

generate:
	go test ./pkg/internal/schemagen ./pkg/internal/testing/manual -run 'Published|Generated' -update

record-demo:
	go test -count 1 -run '^TestTheDemoIsRepairedWholly$$' ./pkg/internal/testing/scenario -record $(CURDIR)/pkg/cli/demo.json

lint: lint-rego lint-go

# With -trimpath, a shared cache would give this checkout the findings of another, under the other's file names.
lint-go: export GOLANGCI_LINT_CACHE = $(CURDIR)/bin/lint-cache
lint-go: $(TOOLS)/bin/golangci-lint
	@unformatted=$$(gofmt -l cmd krew pkg policies); test -z "$$unformatted" || { echo "run gofmt -w on: $$unformatted"; exit 1; }
	go vet -tags e2e ./...
	$(TOOLS)/bin/golangci-lint run

# make test runs the tests of the built-in policies, so stock OPA runs only those of the example organisation here.
lint-rego: $(TOOLS)/bin/golangci-lint $(TOOLS)/bin/opa
	$(TOOLS)/bin/opa fmt --list --fail policies docs/example
	$(TOOLS)/bin/opa check --strict --schema docs/schemas/snapshot.json policies
	REGAL_DISABLE_VERSION_CHECK=true $(TOOLS)/bin/regal lint policies docs/example/acme
	$(TOOLS)/bin/opa test --timeout 1m --run 'acme|change_control' policies docs/example/acme

tools: $(TOOLS)/bin/golangci-lint $(TOOLS)/bin/opa $(TOOLS)/tofu/bin/tofu $(TOOLS)/helm/bin/helm

# This brings regal too.
$(TOOLS)/bin/golangci-lint:
	micromamba create -y -q -p $(TOOLS) --override-channels -c conda-forge regal=$(REGAL_VERSION) golangci-lint=$(GOLANGCI_LINT_VERSION)

$(TOOLS)/bin/opa: | $(TOOLS)/bin/golangci-lint
	GOBIN=$(TOOLS)/bin go install github.com/open-policy-agent/opa@$(OPA_VERSION)

$(TOOLS)/tofu/bin/tofu: | $(TOOLS)/bin/golangci-lint
	micromamba create -y -q -p $(TOOLS)/tofu --override-channels -c conda-forge \
		opentofu=$(OPENTOFU_VERSION) terraform-provider-openstack=$(OPENSTACK_PROVIDER_VERSION)

$(TOOLS)/helm/bin/helm: | $(TOOLS)/tofu/bin/tofu
	micromamba create -y -q -p $(TOOLS)/helm --override-channels -c conda-forge kubernetes-helm=$(HELM_VERSION)

# Releases; see docs/releasing.md.
VERSION ?= v0.0.0-dev
ALL_PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
PLATFORMS ?= $(ALL_PLATFORMS)
KREW_VERSION := v0.4.3
ACTIONLINT_VERSION := 1.7.12
GORELEASER_VERSION := 2.11.2
RELEASE_TOOLS ?= $(CURDIR)/bin/release-tools
GORELEASER ?= $(RELEASE_TOOLS)/goreleaser/bin/goreleaser
GORELEASER_FLAGS := --config krew/goreleaser.yaml --snapshot --clean --timeout 1h

AUTHORITIES ?= /etc/ssl/certs/ca-certificates.crt

.PHONY: releasable dist image install-test release-check lint-workflows

releasable: compile-policies $(filter $(RELEASE_TOOLS)/%,$(GORELEASER))
	$(if $(filter-out $(ALL_PLATFORMS),$(or $(PLATFORMS),none)),$(error choose PLATFORMS from $(ALL_PLATFORMS)))
	@[[ '$(VERSION)' =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$$ ]] || { echo 'krew needs a VERSION such as v1.2.3, not $(VERSION)'; exit 1; }

dist: releasable
	VERSION='$(VERSION)' PLATFORMS='$(PLATFORMS)' $(GORELEASER) release $(GORELEASER_FLAGS)
	rm -rf dist && mkdir dist
	cp bin/release/{kubectl-openstack_v*,checksums.txt,krew/openstack.yaml} dist

# GoReleaser's own images need a Docker daemon or a registry.
image: releasable
	$(if $(filter linux/%,$(PLATFORMS)),,$(error an image needs a Linux platform in PLATFORMS))
	VERSION='$(VERSION)' PLATFORMS='$(filter linux/%,$(PLATFORMS))' $(GORELEASER) build $(GORELEASER_FLAGS)
	mkdir -p bin/image
	go run ./krew/image -version '$(VERSION)' -authorities '$(AUTHORITIES)' -out bin/image/image.tar.gz bin/release/linux_*/kubectl-openstack

install-test: $(RELEASE_TOOLS)/krew
	PATH="$(RELEASE_TOOLS):$$PATH" krew/install-test dist

release-check: lint-workflows
	$(MAKE) dist image PLATFORMS="$$(go env GOHOSTOS)/$$(go env GOHOSTARCH)"
	$(MAKE) install-test

lint-workflows: $(RELEASE_TOOLS)/actionlint/bin/actionlint
	$< .github/workflows/*.yml

$(RELEASE_TOOLS)/goreleaser/bin/goreleaser:
	micromamba create -y -q -p $(RELEASE_TOOLS)/goreleaser --override-channels -c conda-forge goreleaser=$(GORELEASER_VERSION)

$(RELEASE_TOOLS)/krew:
	GOBIN=$(RELEASE_TOOLS) go install sigs.k8s.io/krew/cmd/{krew,validate-krew-manifest}@$(KREW_VERSION)

$(RELEASE_TOOLS)/actionlint/bin/actionlint:
	micromamba create -y -q -p $(RELEASE_TOOLS)/actionlint --override-channels -c conda-forge actionlint=$(ACTIONLINT_VERSION)
