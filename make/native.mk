.PHONY: native native-sources native-test

NATIVE_MAVEN = $(MAVEN) -Pnative --projects functions --also-make -Dmaven.test.skip

native: $(NATIVE) ## Build build/tenon-native, with GraalVM, Mandrel or Docker
	@echo "TENON_NATIVE=1 bin/tenon starts $(NATIVE)"

$(NATIVE): $(SOURCES)
	@builder=$$(scripts/native-builder) && $(NATIVE_MAVEN) $$builder package
	@mkdir -p $(@D)
	@cp functions/target/tenon-runner $@

native-sources: ## Write what native-image is given to functions/target/native-sources (no GraalVM needed)
	@$(NATIVE_MAVEN) --quiet -Dquarkus.native.sources-only=true package

native-test: $(NATIVE) ## Run the conformance cases, and the tests of run and serve, on the native executable
	$(MAVEN) --projects src/test --also-make -Dtenon.native=1 -Dtest=ConformanceTest,RunTest,ServeTest,ExplainTest test
