<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
  xsi:schemaLocation="http://maven.apache.org/ASSEMBLY/2.2.0 https://maven.apache.org/xsd/assembly-2.2.0.xsd">
  <id>distribution</id>
  <formats>
    <format>dir</format>
  </formats>
  <includeBaseDirectory>false</includeBaseDirectory>
  <fileSets>
    <fileSet>
      <directory>src/main/sh</directory>
      <outputDirectory>bin</outputDirectory>
      <fileMode>0755</fileMode>
    </fileSet>
    <fileSet>
      <directory>../../config</directory>
      <outputDirectory>config</outputDirectory>
    </fileSet>
    <fileSet>
      <directory>../examples</directory>
      <outputDirectory>examples</outputDirectory>
      <includes>
        <include>*.yaml</include>
        <include>*.txt</include>
        <include>demo/**</include>
        <include>src/main/java/**</include>
        <include>target/examples.jar</include>
      </includes>
    </fileSet>
  </fileSets>
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <!-- For what Weft never uses: LZ4 and Snappy in archives, and percentiles in metrics. -->
      <excludes>
        <exclude>commons-codec:commons-codec</exclude>
        <exclude>org.hdrhistogram:HdrHistogram</exclude>
      </excludes>
    </dependencySet>
    <!-- Plugins stay off the class path, since each gets a class loader of its own. -->
    <dependencySet>
      <outputDirectory>plugins</outputDirectory>
      <scope>provided</scope>
      <includes>
        <include>io.weft:weft-scheduler-*</include>
      </includes>
    </dependencySet>
  </dependencySets>
</assembly>
