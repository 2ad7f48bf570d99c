.PHONY: chaos

SHARDED_CASES := ,ConformanceTest\#inFourShardsOnACluster

chaos: build ## Inflict real faults on real processes, at length (ONLY=redis,sink SEED=1)
	$(MAVEN) --projects src/test --also-make -Dtest='ChaosTest$(if $(ONLY),,$(SHARDED_CASES))' -Dconformance.kills=true \
		-Dchaos.long=true -Dchaos.only=$(ONLY) -Dchaos.seed=$(or $(SEED),1) test
