.PHONY: bench-shards

LAYOUTS ?= 1x1 12x1 16x1 16x4 15x4

bench-shards: build $(BENCH_JAR) ## Measure CPU for an event as shards and replicas are added (LAYOUTS='1x1 16x4' WORKLOAD=interval)
	@$(BENCH) dev.tenon.bench.peers.ShardsBench \
		'$(or $(WORKLOAD),interval)' '$(LAYOUTS)' '$(or $(ORDERS),1500000)' '$(or $(RUNS),3)'
