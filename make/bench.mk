.PHONY: bench bench-scale bench-heap bench-windows bench-miss bench-start bench-start-jvm bench-micro

BENCH_JAR := bench/target/tenon-bench.jar
JAVA = $(if $(JAVA_HOME),"$(JAVA_HOME)/bin/java",java)
BENCH = $(JAVA) -XX:+UseSerialGC -cp '$(BENCH_JAR):bench/target/lib/*'

$(BENCH_JAR): pom.xml bench/pom.xml $(shell find bench/src/main testkit/src/main)
	@$(MAVEN) --quiet -Pbench --projects bench --also-make -Dmaven.test.skip package >&2
	@touch $@

bench: build $(BENCH_JAR) ## Measure events per CPU-second and Redis bytes per row (ORDERS=1000000 RUNS=3)
	@$(BENCH) dev.tenon.bench.CostBench $(or $(ORDERS),1000000) $(or $(RUNS),3)

bench-scale: build $(BENCH_JAR) ## Compare a row's cost with ten times the rows, and with one key (ROWS=100000 RUNS=3)
	@$(BENCH) dev.tenon.bench.ScaleBench $(or $(ROWS),100000) $(or $(RUNS),3)

bench-heap: build $(BENCH_JAR) ## Join ten million orders in a small heap (ORDERS=10000000 HEAP=256m)
	@$(BENCH) dev.tenon.bench.HeapBench $(or $(ORDERS),10000000) $(or $(HEAP),256m)

bench-windows: build $(BENCH_JAR) ## Compare the cost of windows over a tenth of the rows and over all (ROWS=10000000 HEAP=256m)
	@$(BENCH) dev.tenon.bench.WindowsBench $(or $(ROWS),10000000) $(or $(HEAP),256m)

bench-miss: build $(BENCH_JAR) ## Measure what a lookup costs that misses in a topic or a Delta table (COUNT=1000 ORDERS=2000000)
	@$(BENCH) dev.tenon.bench.MissBench $(or $(COUNT),1000) $(or $(ORDERS),2000000)

BARE_JAR := bench/bare/target/quarkus-app/quarkus-run.jar

$(BARE_JAR): pom.xml bench/bare/pom.xml $(shell find bench/bare/src)
	@$(MAVEN) --quiet -Pbare --projects bench/bare --also-make -Dmaven.test.skip package >&2

BARE_NATIVE := build/bare-native

$(BARE_NATIVE): pom.xml bench/bare/pom.xml $(shell find bench/bare/src)
	@builder=$$(scripts/native-builder) && $(MAVEN) -Pbare --projects bench/bare --also-make -Dmaven.test.skip $$builder \
		-Dquarkus.native.enabled=true -Dquarkus.package.jar.enabled=false -Dquarkus.package.output-name=bare package >&2
	@mkdir -p $(@D)
	@cp bench/bare/target/bare-runner $@

bench-start: $(NATIVE) $(BARE_NATIVE) $(BENCH_JAR) ## Measure the native cold start, beside a bare native function (ROWS=1000000 RUNS=21)
	@$(BENCH) dev.tenon.bench.StartBench NATIVE $(or $(ROWS),1000000) $(or $(RUNS),21)

bench-start-jvm: build $(BARE_JAR) $(BENCH_JAR) ## The same with both on the JVM (ROWS=1000000 RUNS=5)
	@$(BENCH) dev.tenon.bench.StartBench JVM $(or $(ROWS),1000000) $(or $(RUNS),5)

# `make test` does not fetch JMH, so these are linted here.
bench-micro: ## Time the decoder, the join step and the row format with JMH (JMH='Decoder -prof gc')
	@$(MAVEN) --quiet -Plint,micro --projects bench/micro --also-make -Dmaven.test.skip package >&2
	@$(JAVA) -XX:+UseSerialGC -cp 'bench/micro/target/tenon-bench-micro.jar:bench/micro/target/lib/*' \
		org.openjdk.jmh.Main -bm avgt -tu ns -f 1 -wi 3 -w 1 -i 5 -r 1 -foe true $(JMH)
