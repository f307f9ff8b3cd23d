MODULE  := $(shell go list -m)
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
LDFLAGS := -s -w -X $(MODULE)/engine.version=$(VERSION)
# krew takes only semantic versions.
RELEASE := $(if $(filter v%,$(VERSION)),$(VERSION),v0.0.0-g$(VERSION))
ARCH    ?= $(shell go env GOARCH)

# Test tools are built once, outside the checkout, for each state of their module.
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kubectl-sveltos
TOOLS := $(CACHE)/tools-$(shell cat testdata/tools/go.mod testdata/tools/crds/main.go | cksum | cut -d' ' -f1)
KUBE_VERSION := $(shell awk '$$1 == "k8s.io/kubernetes" { print $$2 }' testdata/tools/go.mod)
KUBE_LDFLAGS := -s -w -X k8s.io/component-base/version.gitVersion=$(KUBE_VERSION)
SERVERS := $(if $(KUBEBUILDER_ASSETS),,$(TOOLS)/kube-apiserver $(TOOLS)/etcd)
export KUBECTL_SVELTOS_TOOLS := $(TOOLS)
SVELTOS := $(CACHE)/sveltos-$(shell cksum < testdata/tools/sveltos/go.mod | cut -d' ' -f1)

GOLANGCI_LINT := $(CACHE)/golangci-lint-v2.12.2/golangci-lint
GORELEASER    := $(CACHE)/goreleaser-v2.17.0/goreleaser
KREW          := $(CACHE)/krew-v0.4.3/krew
RELEASER      := go -C testdata/tools/release run .

FUZZTIME ?= 1m
FUZZ ?= engine/manifest:FuzzSplit engine/manifest:FuzzEdit engine/template:FuzzRewrite \
	plugin/internal/helm:FuzzGuard plugin/internal/helm:FuzzUnpack plugin/internal/kustomize:FuzzUnpack plugin/internal/repo:FuzzTree

.DEFAULT_GOAL := build
.PHONY: help build example quick test conformance golden fuzz lint generate bench tools tools-dir dist image check-install

help: ## List the targets
	@awk -F':.*## ' '/^[a-z-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the plugin and the function into bin/
	@CGO_ENABLED=0 go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...
	@cp plugin/kubectl_complete-sveltos bin/

example: build ## Label the example fleet
	@bin/kubectl-sveltos classify -f testdata/examples/fleet

quick: ## Run the tests that need no API server and none of the test tools
	go test -short $(TESTFLAGS) ./...

test: tools ## Run all tests, against real API servers (TESTFLAGS=-race adds the race detector)
	go test -timeout 30m $(TESTFLAGS) ./...
	go -C testdata/tools/release test ./...

conformance: $(SERVERS) $(SVELTOS)/addon-controller $(SVELTOS)/crds ## Run cases on Sveltos' own controller (CONFORMANCEFLAGS=-h lists the choices)
	CGO_ENABLED=0 go run ./plugin/internal/dev/conformance -sveltos $(SVELTOS) $(CONFORMANCEFLAGS)

golden: tools ## Rewrite the expected output of the golden tests
	go test ./plugin -run 'TestScripts|TestManual' -update

fuzz: ## Fuzz the code that edits YAML, rewrites templates, unpacks archives and reads Git trees, for FUZZTIME each
	for target in $(FUZZ); do go test ./$${target%:*} -run '^$$' -fuzz $${target#*:} -fuzztime $(FUZZTIME) -fuzzminimizetime 20x || exit; done

lint: $(GOLANGCI_LINT) ## Type-check and lint all code, tests too
	go build ./... && go vet ./...
	$(GOLANGCI_LINT) run
	cd testdata/tools && go vet ./... && $(GOLANGCI_LINT) run
	cd testdata/tools/release && go vet ./... && $(GOLANGCI_LINT) run

generate: $(TOOLS)/crds ## Write the built-in schemas and the generated pages of docs/
	go run ./plugin/internal/dev/schemagen engine/schema/builtin $(TOOLS)/crds engine/schema/propertyclassifiers.yaml
	go run ./plugin/internal/dev/docgen docs

bench: build tools ## Time the commands against their baselines (BENCHFLAGS=-h lists the choices)
	CGO_ENABLED=0 go build -ldflags '-s -w' -o bin/bench/ ./plugin/internal/dev/bench/...
	bin/bench/bench $(BENCHFLAGS)

dist: $(GORELEASER) ## Build the release archives into dist/, and fill in plugins.yaml (RELEASE_URL: where they will be served)
	RELEASE=$(RELEASE) $(GORELEASER) release --snapshot --clean --timeout 60m
	$(RELEASER) krew $(CURDIR)/dist/checksums.txt $(RELEASE) $(RELEASE_URL) > dist/sveltos.yaml
	cp dist/sveltos.yaml plugins.yaml

image: ## Write OCI images of the function and the plugin into dist/images/ (ARCH=arm64 for another processor)
	rm -rf dist/images
	CGO_ENABLED=0 GOOS=linux GOARCH=$(ARCH) go build -trimpath -ldflags '$(LDFLAGS)' -o dist/linux/ ./cmd/...
	for name in sveltos-fn kubectl-sveltos; do \
		$(RELEASER) image $(CURDIR)/dist/linux/$$name $(ARCH) $(VERSION) $(CURDIR)/dist/images/$$name || exit; done

check-install: dist $(KREW) $(TOOLS)/kubectl $(TOOLS)/kustomize ## Install in each documented way, and run the main job
	.ci/check-install $(KREW) $(TOOLS)

tools: $(SERVERS) $(TOOLS)/kubectl $(TOOLS)/kustomize $(TOOLS)/crds ## Build the test tools (some minutes, once)

# For tests that are run with `go test` alone.
tools-dir: tools
	@echo $(TOOLS)

$(TOOLS)/kube-apiserver $(TOOLS)/kubectl:
	cd testdata/tools && CGO_ENABLED=0 go build -ldflags '$(KUBE_LDFLAGS)' -o $@ k8s.io/kubernetes/cmd/$(@F)

$(TOOLS)/etcd:
	cd testdata/tools && CGO_ENABLED=0 go build -o $@ go.etcd.io/etcd/server/v3

$(TOOLS)/kustomize:
	cd testdata/tools && CGO_ENABLED=0 go build -o $@ sigs.k8s.io/kustomize/kustomize/v5

$(TOOLS)/crds:
	mkdir -p $@.new && cd testdata/tools && CGO_ENABLED=0 go run ./crds $@.new && mv $@.new $@

$(SVELTOS)/addon-controller:
	cd testdata/tools/sveltos && CGO_ENABLED=0 go build -ldflags '-s -w' -o $@ github.com/projectsveltos/addon-controller/cmd

# The build has downloaded the modules that hold them.
$(SVELTOS)/crds: | $(SVELTOS)/addon-controller
	mkdir -p $@.new && cd testdata/tools/sveltos && for module in addon-controller libsveltos; do \
		cp -f "$$(go list -m -f '{{.Dir}}' github.com/projectsveltos/$$module)"/config/crd/bases/*.yaml $@.new || exit; done
	mv $@.new $@

$(GOLANGCI_LINT):
	CGO_ENABLED=0 GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2

$(GORELEASER):
	CGO_ENABLED=0 GOBIN=$(@D) go install github.com/goreleaser/goreleaser/v2@v2.17.0

$(KREW):
	CGO_ENABLED=0 GOBIN=$(@D) go install sigs.k8s.io/krew/cmd/krew@v0.4.3
