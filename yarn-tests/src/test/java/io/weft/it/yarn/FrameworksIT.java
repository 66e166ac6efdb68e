package io.weft.it.yarn;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.support.Processes;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("frameworks")
class FrameworksIT {
  private static final List<String> SUMS =
      IntStream.range(0, 10).mapToObj(digit -> digit + " " + (4_995_000 + 1000 * digit)).toList();

  @RegisterExtension final Site site = new Site();
  private final Weft weft = site.weft;

  @Test
  void sparkShufflesInClientMode() throws IOException {
    site.openGate();

    site.succeeds(spark("client"));

    assertThat(site.output("out")).containsExactlyInAnyOrderElementsOf(SUMS);
  }

  @Test
  void sparkReplacesALostExecutorInClusterMode() throws IOException {
    Running client = spark("cluster");

    Processes.crash(site.awaitTask());
    site.openGate();
    site.succeeds(client);

    assertThat(site.output("out")).containsExactlyInAnyOrderElementsOf(SUMS);
  }

  @Test
  void tezOrdersWordsByTheirCount() throws IOException {
    Path jars = site.fetch("tez");
    site.start(1);
    weft.write("in/1", "warp weft warp loom warp weft");

    site.succeeds(
        site.java(
            site.hadoopClassPath() + ":" + jars + "/*",
            "org.apache.tez.examples.OrderedWordCount",
            "-Dtez.lib.uris=file:" + jars,
            "-Dtez.use.cluster.hadoop-libs=true",
            "-Dtez.staging-dir=" + site.url("staging"),
            "-Dtez.am.tez-ui.webservice.enable=false",
            site.url("in"),
            site.url("out")));

    assertThat(site.output("out")).containsExactly("loom\t1", "weft\t2", "warp\t3");
  }

  @Test
  void flinkRunsInApplicationMode() throws IOException {
    Path jars = site.fetch("flink");
    Path program = site.compile("flink/FlinkSum.java", jars);
    site.start(1);
    weft.write(
        "flink/config.yaml",
        """
        jobmanager.memory.process.size: 1g
        taskmanager.memory.process.size: 1500m
        env.java.opts.all: --add-opens=java.base/java.util=ALL-UNNAMED --add-opens=java.base/java.lang=ALL-UNNAMED
        yarn.flink-dist-jar: %s
        """
            .formatted(jars.resolve("flink-yarn-2.3.0.jar")));
    weft.env.put("FLINK_CONF_DIR", weft.path("flink").toString());
    weft.env.put("FLINK_LIB_DIR", jars.toString());

    site.succeeds(
        site.java(
            jars + "/*:" + site.hadoopClassPath(),
            "org.apache.flink.client.cli.CliFrontend",
            "run",
            "-t",
            "yarn-application",
            "-c",
            "FlinkSum",
            program.toString(),
            weft.path("sum").toString()));

    assertThat(weft.path("sum")).hasContent("500500");
  }

  /** With a single executor, so that the job cannot end without a replacement for a lost one. */
  private Running spark(String mode) throws IOException {
    Path jars = site.fetch("spark");
    Files.writeString(jars.resolveSibling("RELEASE"), "");
    Path program = site.compile("spark/SparkSums.java", jars);
    site.start(1);
    weft.env.putAll(
        Map.of(
            "SPARK_HOME",
            jars.getParent().toString(),
            "SPARK_SCALA_VERSION",
            "2.13",
            "SPARK_LOCAL_IP",
            "127.0.0.1"));
    return site.java(
        weft.path("home/hadoop") + ":" + jars + "/*",
        "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
        "--add-opens=java.base/java.nio=ALL-UNNAMED",
        "org.apache.spark.deploy.SparkSubmit",
        "--master",
        "yarn",
        "--deploy-mode",
        mode,
        "--num-executors",
        "1",
        "--conf",
        "spark.ui.enabled=false",
        "--class",
        "SparkSums",
        program.toString(),
        site.url("out"),
        weft.path("gate").toString());
  }
}
