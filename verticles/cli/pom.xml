<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
  xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.weft</groupId>
    <artifactId>weft-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>weft-cli</artifactId>
  <description>The weft command, which is a client of the HTTP API, and the distribution.</description>

  <dependencies>
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-server</artifactId>
    </dependency>
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-scheduler-fifo</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-scheduler-fair</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-scheduler-capacity</artifactId>
      <scope>provided</scope>
    </dependency>
    <!-- The distribution includes the examples' jars, so their modules must be built first. -->
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-examples</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-shop</artifactId>
      <version>${project.version}</version>
      <scope>provided</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
    </dependency>
    <dependency>
      <groupId>ch.qos.logback</groupId>
      <artifactId>logback-classic</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- The assembly only adds files, so the jar of a removed dependency would stay. -->
      <plugin>
        <artifactId>maven-clean-plugin</artifactId>
        <executions>
          <execution>
            <id>clear-distribution</id>
            <phase>prepare-package</phase>
            <goals>
              <goal>clean</goal>
            </goals>
            <configuration>
              <excludeDefaultDirectories>true</excludeDefaultDirectories>
              <filesets>
                <fileset>
                  <directory>${project.build.directory}/weft</directory>
                </fileset>
              </filesets>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <!-- A JVM archives no class of a signed jar, and checks these signatures for half a second at each start. -->
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <executions>
          <execution>
            <id>unsign</id>
            <phase>prepare-package</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <zip destfile="${project.build.directory}/unsigned/bouncycastle-${bouncycastle.version}.jar" duplicate="preserve">
                  <!-- Weft needs no JCE provider, and Netty would load this one if it were there. -->
                  <!-- The other exclusions are large packages that no class for making certificates refers to. -->
                  <zipfileset src="${org.bouncycastle:bcprov-jdk18on:jar}" includes="org/**"
                    excludes="**/provider/**,org/*/pqc/**,org/*/crypto/engines/**,org/*/crypto/signers/**"/>
                  <zipfileset src="${org.bouncycastle:bcutil-jdk18on:jar}" includes="org/**" excludes="org/*/oer/**"/>
                  <zipfileset src="${org.bouncycastle:bcpkix-jdk18on:jar}" includes="org/**" excludes="org/*/its/**,org/*/est/**,org/*/tsp/**"/>
                </zip>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-assembly-plugin</artifactId>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>single</goal>
            </goals>
            <configuration>
              <descriptors>
                <descriptor>src/assembly/distribution.xml</descriptor>
              </descriptors>
              <finalName>weft</finalName>
              <appendAssemblyId>false</appendAssemblyId>
              <attach>false</attach>
            </configuration>
          </execution>
          <execution>
            <id>tarball</id>
            <phase>package</phase>
            <goals>
              <goal>single</goal>
            </goals>
            <configuration>
              <skipAssembly>${weft.skipTarballs}</skipAssembly>
              <descriptors>
                <descriptor>src/assembly/tarball.xml</descriptor>
              </descriptors>
              <outputDirectory>${project.parent.basedir}/target</outputDirectory>
              <finalName>weft-${project.version}</finalName>
              <appendAssemblyId>false</appendAssemblyId>
              <attach>false</attach>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <execution>
            <id>completion</id>
            <phase>prepare-package</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>${java.home}/bin/java</executable>
              <arguments>
                <argument>-cp</argument>
                <classpath/>
                <argument>io.weft.cli.Main</argument>
                <argument>completion</argument>
              </arguments>
              <outputFile>${project.build.directory}/weft/completion/weft.bash</outputFile>
            </configuration>
          </execution>
          <execution>
            <id>warm-up</id>
            <phase>package</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>${project.build.directory}/weft/bin/weft</executable>
              <arguments>
                <argument>warm-up</argument>
              </arguments>
              <!-- The distribution works without its archives. -->
              <successCodes>0,1,2</successCodes>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
