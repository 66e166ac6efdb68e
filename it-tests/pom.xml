<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
  xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.weft</groupId>
    <artifactId>weft-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../pom.xml</relativePath>
  </parent>

  <artifactId>weft-it-tests</artifactId>
  <description>Tests on real processes, architecture rules and benchmarks.</description>

  <dependencies>
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-cli</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-examples</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-simulator</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-scheduler-fifo</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-scheduler-fair</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-scheduler-capacity</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.seleniumhq.selenium</groupId>
      <artifactId>selenium-chrome-driver</artifactId>
      <version>4.53.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <properties>
    <!-- Slow suites run only in their profiles. -->
    <it.groups>none()</it.groups>
    <!-- A test's daemons live too briefly for the second compiler to pay. -->
    <it.javaOptions>-XX:TieredStopAtLevel=1</it.javaOptions>
    <argLine>${it.javaOptions}</argLine>
    <!-- Much of a test is spent waiting for timeouts. -->
    <it.forks>2</it.forks>
  </properties>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>test-jar</goal>
            </goals>
            <configuration>
              <includes>
                <include>io/weft/it/support/**</include>
              </includes>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-install-plugin</artifactId>
        <configuration>
          <skip>true</skip>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
          </execution>
        </executions>
        <configuration>
          <groups>${it.groups}</groups>
          <forkCount>${it.forks}</forkCount>
          <includes>
            <include>**/*IT.java</include>
            <include>**/*Benchmark.java</include>
          </includes>
          <classesDirectory>${project.build.outputDirectory}</classesDirectory>
          <environmentVariables>
            <LC_ALL>C.UTF-8</LC_ALL>
          </environmentVariables>
          <systemPropertyVariables>
            <weft.javaOptions>${it.javaOptions}</weft.javaOptions>
            <weft.project>${project.basedir}/..</weft.project>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- Adds the tests that take minutes: faults of services, disks and hosts, and cgroup v2. -->
    <profile>
      <id>slow</id>
      <properties>
        <it.groups>none() | slow</it.groups>
      </properties>
    </profile>
    <!-- Runs ten minutes of random faults and ten of a saturated machine, in place of the tests on real processes. -->
    <profile>
      <id>chaos</id>
      <properties>
        <it.groups>chaos</it.groups>
        <it.javaOptions/>
        <it.forks>1</it.forks>
      </properties>
    </profile>
    <!-- Runs 20,000 containers and looks for leaks, and 10,000 tasks through faults, in place of the tests on real processes. -->
    <profile>
      <id>soak</id>
      <properties>
        <it.groups>soak</it.groups>
        <it.javaOptions/>
      </properties>
    </profile>
    <!-- Its tests are in yarn-tests. -->
    <profile>
      <id>frameworks</id>
      <properties>
        <it.groups>frameworks</it.groups>
      </properties>
    </profile>
    <!-- Runs the benchmarks in place of the tests on real processes. -->
    <profile>
      <id>benchmark</id>
      <properties>
        <it.groups>benchmark</it.groups>
        <it.javaOptions/>
        <it.forks>1</it.forks>
        <!-- As the daemons have it. -->
        <argLine>-XX:+UseSerialGC</argLine>
      </properties>
    </profile>
  </profiles>
</project>
