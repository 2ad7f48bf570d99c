.PHONY: native native-sources native-test

# An executable reads file names and arguments in the encoding of its build, so one built under LANG=C knows only ASCII.
NATIVE_MAVEN = LC_ALL=C.UTF-8 $(MAVEN) -Pnative --projects functions --also-make -Dmaven.test.skip

native: $(NATIVE) ## Build build/tenon-native, with GraalVM, Mandrel or Docker
	@echo "TENON_NATIVE=1 bin/tenon starts $(NATIVE)"

$(NATIVE): $(SOURCES)
	@builder=$$(scripts/native-builder) && $(NATIVE_MAVEN) $$builder package
	@mkdir -p $(@D)
	@cp functions/target/tenon-runner $@

native-sources: ## Write what native-image is given to functions/target/native-sources (no GraalVM needed)
	@$(NATIVE_MAVEN) --quiet -Dquarkus.native.sources-only=true package

# The executable starts so fast that the conformance cases can afford their kills.
# The JVM build is needed too, because the traffic of `make up` runs on its Kafka client.
native-test: $(NATIVE) build ## Run the black-box tests on the native executable [TESTS='RunTest,Kafka*']
	set -f; $(MAVEN) --projects src/test --also-make -Dtenon.native=1 -Dconformance.kills=true \
		-Dtest='$(or $(TESTS),dev/tenon/blackbox/**/*Test)' test
