GO ?= go
SAMPLES ?= ../shared/samples
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
# The race detector needs a C compiler, so only CI turns it on: make test RACE=-race
RACE ?=
# Where the later releases of Slurm are unpacked.
CACHE ?= $(or $(XDG_CACHE_HOME),$(or $(HOME),/tmp)/.cache)/nodemend
SLURM_24_11 ?= $(CACHE)/slurm-24.11
SLURM_26_05 ?= $(CACHE)/slurm-26.05
# The tests that run on each, with both backends. For all of them: make e2e-26.05 ON_26_05=.
ON_26_05 ?= OnRealSlurm|AProlog|SomeoneElsesDrain|SomeonesMaintenance|WorkIsKept|OnlyARebootMends|ALateBoot|AJobGetsANote|JobRestarts|PowerSaving|WhereSlurmOwns
# Only what is peculiar to 24.11: a reason outlasts a resume, and slurmrestd can do less.
ON_24_11 ?= DrainsAndReasons|APersonsResume|EachAPIVersion|ResetCounters|UnderOurReservation|JobsOnRealSlurm|PowerSaving|WhereSlurmOwns

# The packages in which a line of Go matches the pattern.
packages_with = $$(git grep -l '$(1)' '*.go' | xargs dirname | sort -u | sed 's|^|./|')

include deploy/dist.mk test/fuzz.mk test/simulation/simulation.mk
.DEFAULT_GOAL := build

.PHONY: build test lint e2e e2e-debian e2e-24.11 e2e-26.05 samples bench

build:
	CGO_ENABLED=0 $(GO) build -ldflags '-X github.com/nodemend/nodemend/internal/cli.version=$(VERSION)' -o bin/ ./cmd/... ./test/lab-gpus

# Needs only Go.
test:
	$(GO) test $(RACE) -timeout 40m ./...

lint:
	@unformatted=$$(gofmt -l $$(git ls-files '*.go')); test -z "$$unformatted" || { echo "gofmt: $$unformatted"; exit 1; }
	$(GO) vet -tags e2e,samples,bench,planted ./...
	golangci-lint run

# Needs root and the Debian packages that .ci/run installs. Everything listens on loopback.
e2e: e2e-debian e2e-24.11 e2e-26.05

e2e-debian:
	$(GO) test -tags e2e -count=1 -timeout 30m -parallel 6 $(call packages_with,^//go:build e2e)

e2e-24.11 e2e-26.05: unpacked = $(SLURM_$(subst .,_,$*))
e2e-24.11 e2e-26.05: tests = $(ON_$(subst .,_,$*))
e2e-24.11 e2e-26.05: e2e-%:
	test/get-slurm $* $(unpacked)
	for backend in cli rest; do \
		echo "Slurm $*, backend $$backend"; \
		PATH=$(unpacked)/bin:$$PATH NODEMEND_E2E_RELEASE=$* NODEMEND_E2E_BACKEND=$$backend \
			$(GO) test -tags e2e -count=1 -timeout 20m -parallel 6 -run '$(tests)' \
			$(call packages_with,^func Test.*OnRealSlurm) || exit; \
	done

# Runs the parsers against real captures, which are not part of this repository.
samples:
	NODEMEND_SAMPLES=$(abspath $(SAMPLES)) $(GO) test -tags samples -count=1 $(call packages_with,^//go:build samples)

# Needs what e2e needs, and Debian's webhook.
bench:
	$(GO) test -tags bench -count=1 -p 1 -timeout 90m -v ./test/bench ./test/flood
	$(GO) test -tags bench -count=1 -v -run RollingReboot ./internal/sim/scenario
