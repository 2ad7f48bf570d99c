.PHONY: chaos

chaos: build ## Inflict real faults on real processes, at length (ONLY=redis,sink SEED=1)
	$(MAVEN) --projects src/test --also-make -Dtest=ChaosTest \
		-Dchaos.long=true -Dchaos.only=$(ONLY) -Dchaos.seed=$(or $(SEED),1) test
