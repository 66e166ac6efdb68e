package io.weft.it.yarn;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.support.Processes;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("frameworks")
class FrameworksIT {

  @RegisterExtension final Site site = new Site();
  private final Weft weft = site.weft;

  @Test
  void sparkShufflesInClientMode() throws IOException {
    site.openGate();

    site.succeeds(spark("client"));

    site.hasSums("out");
  }

  @Test
  void sparkReplacesALostExecutorInClusterMode() throws IOException {
    Running client = spark("cluster");

    Processes.crash(site.awaitTask());
    site.openGate();
    site.succeeds(client);

    site.hasSums("out");
  }

  @Test
  void tezOrdersWordsByTheirCount() throws IOException {
    Path jars = Site.fetch("tez").jars();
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
    Path jars = Site.fetch("flink").jars();
    Path program = Site.fetch("flink").programs();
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
  private Running spark(String mode) {
    site.start(1);
    return site.sparkSums(mode, "out");
  }
}
