<?xml version="1.0" encoding="UTF-8"?>
<!-- Run by `make image` and `make image-native`, which lay the files out in target/root. It is no module, so no other build needs Jib. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.tenon</groupId>
  <artifactId>tenon-image</artifactId>
  <version>0</version>

  <build>
    <plugins>
      <plugin>
        <groupId>com.google.cloud.tools</groupId>
        <artifactId>jib-maven-plugin</artifactId>
        <version>3.4.6</version>
        <configuration>
          <from>
            <platforms>
              <platform>
                <os>linux</os>
                <architecture>${architecture}</architecture>
              </platform>
            </platforms>
          </from>
          <container>
            <entrypoint>/opt/tenon/bin/tenon</entrypoint>
            <user>65532:65532</user>
            <ports>
              <port>8080</port>
            </ports>
            <environment>
              <LANG>C.UTF-8</LANG>
              <TENON_JAVA_OPTS>-XX:MaxRAMPercentage=60</TENON_JAVA_OPTS>
            </environment>
          </container>
          <extraDirectories>
            <paths>target/root</paths>
            <permissions>
              <permission>
                <file>/opt/tenon/bin/tenon</file>
                <mode>755</mode>
              </permission>
            </permissions>
          </extraDirectories>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
