# make test runs only the seeds. This runs each target, or those that match FUZZ, for FUZZTIME.
FUZZTIME ?= 10s
FUZZ ?= .

.PHONY: fuzz
fuzz:
	@grep -rHo --include='*_test.go' '^func Fuzz[A-Za-z0-9_]*' . | sed 's|/[^/]*:func | |' | grep -E '$(FUZZ)' | sort | while read -r package target; do \
		echo "$$package $$target"; \
		$(GO) test $$package -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x || exit; \
	done
