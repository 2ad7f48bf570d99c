.PHONY: conformance-stores bench-disk

conformance-stores: build ## Play the conformance cases on Kvrocks and Valkey, killing replicas and the server (SEED=1)
	$(MAVEN) --projects src/test --also-make -Dtest='ConformanceTest#onKvrocks+onValkey' -Dconformance.kills=true \
		-Dconformance.seed=$(or $(SEED),1) test

bench-disk: build $(BENCH_JAR) ## Keep four times Kvrocks's memory on disk, beside Redis (CAP_MB=160)
	@$(BENCH) dev.tenon.bench.DiskBench $(or $(CAP_MB),160)
