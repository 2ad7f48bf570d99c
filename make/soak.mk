.PHONY: soak

soak: ## Run the simulation on many seeds (SEEDS=100000 FIRST=1)
	$(MAVEN) --projects state --also-make -Dtest=SimulationTest \
		-Dtest.jvm=-XX:+UseSerialGC -Dtenon.seeds=$(or $(SEEDS),100000) -Dtenon.firstSeed=$(or $(FIRST),1) test
