GO ?= go
SAMPLES ?= ../shared/samples
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
# The race detector needs a C compiler, so only CI turns it on: make test RACE=-race
RACE ?=

.PHONY: build test lint e2e samples bench

build:
	CGO_ENABLED=0 $(GO) build -ldflags '-X github.com/nodemend/nodemend/internal/cli.version=$(VERSION)' -o bin/ ./cmd/...

# Needs only Go.
test:
	$(GO) test $(RACE) ./...

lint:
	@unformatted=$$(gofmt -l $$(git ls-files '*.go')); test -z "$$unformatted" || { echo "gofmt: $$unformatted"; exit 1; }
	$(GO) vet -tags e2e,samples,bench ./...
	golangci-lint run

# Needs root and the Debian packages that .ci/run installs. Everything listens on loopback.
e2e:
	$(GO) test -tags e2e -count=1 -timeout 12m -parallel 6 $$(git grep -l '^//go:build e2e' | xargs dirname | sort -u | sed 's|^|./|')

# Runs the parsers against real captures, which are not part of this repository.
samples:
	NODEMEND_SAMPLES=$(abspath $(SAMPLES)) $(GO) test -tags samples -count=1 $$(git grep -l '^//go:build samples' | xargs dirname | sort -u | sed 's|^|./|')

# Needs what e2e needs, and Debian's webhook.
bench:
	$(GO) test -tags bench -count=1 -timeout 15m -v ./test/bench
