# `make help` lists the targets; docs/development.md says more. Further targets live in make/*.mk.
.DEFAULT_GOAL := help
.DELETE_ON_ERROR:
.NOTPARALLEL:
.SUFFIXES:

MVN ?= $(if $(shell command -v mvn),mvn,./mvnw)
MAVEN = $(MVN) --batch-mode --no-transfer-progress

APP := functions/target/quarkus-app
BUILT := $(APP)/quarkus-run.jar
NATIVE := build/tenon-native
MODULES := $(filter-out bench testkit,$(patsubst %/src/main,%,$(wildcard */src/main)))
# Folders are listed too: removing a file changes its folder's time.
SOURCES := pom.xml $(MODULES:=/pom.xml) $(shell find $(MODULES:=/src/main) ! -name '* *')
SCRIPTS = bin/tenon $(wildcard scripts/* .ci/run .ci/native .ci/checks/* examples/*/demo)

.PHONY: help build test test-only lint format clean

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1|\2/p' $(MAKEFILE_LIST) | awk -F'|' '{ printf "  make %-16s %s\n", $$1, $$2 }'

build: $(BUILT) ## Build bin/tenon, if a source has changed
	@:

# Maven writes the jar anew each time. To touch it afterwards would outdate the class archive.
$(BUILT): $(SOURCES)
	@echo "Building Tenon" >&2
	@$(MAVEN) --quiet --projects functions --also-make -Dmaven.test.skip package >&2

# The linters see only what is compiled, so classes left by a plain build go first.
test: lint ## Check format and lint, then run every test
	@scripts/tool redis-server >/dev/null
	@rm -rf */target/*classes */target/surefire-reports src/test/target
	$(MAVEN) --threads 2 -Pparallel,lint,bench package

test-only: build ## Run some tests, with no lint: TESTS='RunTest,Timeline*' [PROPS=-Dname=value]
	$(if $(TESTS),,$(error name the tests, as in: make test-only TESTS=RunTest))
	set -f; $(MAVEN) -Dtest='$(TESTS)' $(PROPS) test

lint: ## Check the format, and lint the shell scripts and the workflows
	@"$$(scripts/tool shellcheck)" --external-sources $(SCRIPTS)
	@# Debian has no actionlint, so a machine without micromamba may lack it. CI does not.
	@if actionlint=$$(scripts/tool actionlint); then "$$actionlint" .github/workflows/*.yml; \
	else echo "The workflows were not checked." >&2; [ -z "$${CI:-}" ]; fi
	$(MAVEN) --quiet -Pbench,bare,micro,native,peers spotless:check

format: ## Format the Java code
	$(MAVEN) --quiet -Pbench,bare,micro,native,peers spotless:apply

include $(wildcard make/*.mk)

clean: ## Remove all that was built
	rm -rf build target */target bench/*/target delta/spark/target bench/peers/*/target src/test/target
