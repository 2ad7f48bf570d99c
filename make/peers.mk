.PHONY: bench-peers bench-report

# Included after bench.mk, which has the jars.
WORKLOADS ?= interval tenfold half-hour skew chain temporal lookup http bytes quiet memory
ENGINES ?= tenon flink-sql kafka-streams flink-handwritten
RESULTS ?= build/peers/results.jsonl

PEERS = $(if $(findstring flink,$(ENGINES)),flink) $(if $(findstring streams,$(ENGINES)),streams) \
	$(if $(findstring spark,$(ENGINES)),spark)

# `make test` does not fetch the peers, so they are linted here.
bench/peers/%/target/built: pom.xml bench/peers/pom.xml $(shell find bench/peers/*/src bench/peers/*/pom.xml)
	@rm -rf $(@D)
	@$(MAVEN) --quiet -Plint,peers --projects bench/peers/$* compile >&2
	@touch $@

bench-peers: build $(BENCH_JAR) $(PEERS:%=bench/peers/%/target/built) $(if $(findstring http,$(WORKLOADS)),$(BARE_JAR)) ## Measure Tenon beside Flink and Kafka Streams (WORKLOADS, ENGINES, ORDERS=3000000 RUNS=3)
	@bin/tenon --make-archive
	@$(BENCH) dev.tenon.bench.peers.PeersBench \
		'$(WORKLOADS)' '$(ENGINES)' '$(or $(ORDERS),3000000)' '$(or $(RUNS),3)' '$(RESULTS)'
	@$(MAKE) --no-print-directory bench-report

bench-report: $(BENCH_JAR) ## Print the ratios in RESULTS, and draw them (CHART=build/peers/performance.svg)
	@$(BENCH) dev.tenon.bench.peers.Report '$(RESULTS)' '$(or $(CHART),$(dir $(RESULTS))performance.svg)'
