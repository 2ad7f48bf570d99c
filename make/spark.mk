.PHONY: spark-test

SPARK_OPENS := java.lang java.lang.invoke java.nio java.net java.util sun.nio.ch sun.util.calendar

spark-test: build ## Have Spark and Tenon read each other's Delta tables (fetches Spark)
	@$(MAVEN) --quiet -Pspark --projects delta/spark compile
	@rm -rf build/spark && mkdir -p build/spark
	@SPARK_LOCAL_IP=127.0.0.1 $(JAVA) -Dfile.encoding=UTF-8 -XX:TieredStopAtLevel=1 -XX:+UseSerialGC $(SPARK_OPENS:%=--add-opens=java.base/%=ALL-UNNAMED) \
		-cp "$$(cat delta/spark/target/classpath)" delta/spark/SparkCheck.java "$(CURDIR)/bin/tenon" build/spark
