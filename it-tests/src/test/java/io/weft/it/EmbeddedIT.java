package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.cluster.host.Disk;
import io.weft.it.support.Eventually;
import io.weft.it.support.Pids;
import io.weft.it.support.Processes;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import io.weft.rm.settings.ResourceManagerSettings;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** {@code weft run} with no cluster around. */
class EmbeddedIT {
  @RegisterExtension final Weft weft = new Weft();

  @Test
  void theFirstCommandOfTheReadmeRunsAndLeavesNothing() throws IOException {
    String command =
        Files.readAllLines(Weft.PROJECT.resolve("README.md")).stream()
            .filter(line -> line.startsWith("./weft "))
            .findFirst()
            .orElseThrow();
    Files.createSymbolicLink(weft.path("weft"), Weft.DISTRIBUTION.resolve("bin/weft"));

    Running run = weft.exec("sh", "-c", command).exitsWith(0);

    assertThat(run.out().lines())
        .containsExactlyInAnyOrder("hello from 0", "hello from 1", "hello from 2", "hello from 3");
    assertThat(weft.path("tmp")).isEmptyDirectory();
    assertThat(weft.path("home")).doesNotExist();
  }

  @Test
  void twoAtOnceNeverMeet() {
    String meet =
        "touch \"$0\"; " + weft.awaitFile("a") + "; " + weft.awaitFile("b") + "; echo $WEFT_APP_ID";
    Running first = weft.start("run", "--", "sh", "-c", meet, weft.path("a").toString());
    Running second = weft.start("run", "--", "sh", "-c", meet, weft.path("b").toString());

    assertThat(first.exitsWith(0).out()).isEqualTo("app-1\n");
    assertThat(second.exitsWith(0).out()).isEqualTo("app-1\n");
  }

  @Test
  void aSignalStopsTheTasksAndRemovesTheirCgroups() throws IOException {
    Running run = weft.start("run", "--", "sh", "-c", "echo " + Pids.OWN + "; exec sleep 600");
    Eventually.holds(() -> assertThat(run.out()).endsWith("\n"));
    long task = Pids.onHost(run.out());
    String cluster =
        ResourceManagerSettings.read(Disk.list(weft.path("tmp")).get(0).resolve("rm.yaml"))
            .cluster();

    run.signal("TERM").exitsWith(143);

    assertThat(Processes.isRunning(task)).isFalse();
    assertThat(Processes.cgroupsOf(cluster)).isEmpty();
    assertThat(weft.path("tmp")).isEmptyDirectory();
  }

  @Test
  void aSpecThatIsWaitedForShowsItsOutput() {
    weft.write("jobs/greeting.txt", "hello\n");
    weft.write(
        "jobs/greet.yaml", "tasks: {greet: {command: [cat, greeting.txt], files: [greeting.txt]}}");

    assertThat(weft.run("submit", "jobs/greet.yaml", "--wait")).isEqualTo("app-1\nhello\n");
  }

  @Test
  void argumentsKeepTheirAccentsInAnAsciiLocale() {
    weft.env.put("LC_ALL", "C");

    assertThat(weft.run("run", "--", "printf", "%s", "café")).isEqualTo("café");
  }
}
