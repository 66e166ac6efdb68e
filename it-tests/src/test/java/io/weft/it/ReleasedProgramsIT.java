package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.support.Api;
import io.weft.it.support.Jars;
import io.weft.it.support.Needs;
import io.weft.it.support.Release;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/**
 * The examples and the example scheduler plugin of release 0.1.0, compiled against that release's
 * jars, on the daemons of this tree. The plugin schedules all of the examples.
 */
@Tag("slow")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ReleasedProgramsIT {
  private final Weft weft = new Weft();
  private Release release;
  private Api api;

  @BeforeAll
  void start() throws IOException {
    release = Release.first(weft);
    installPlugin();
    weft.write("queues.yaml", "scheduler: shortest-first\nlargestContainer: 512MiB\n");
    api = weft.dev("--queues", "queues.yaml", "--nodes", "2", "--memory", "4GiB", "--cpus", "4");
  }

  @AfterAll
  void stop() throws IOException {
    weft.close();
  }

  @Test
  void thePluginPlacesAndRefusesApps() {
    String app = api.awaitEnd(api.submit("tasks: {t: {command: ['true']}}"), "SUCCEEDED");

    assertThat(api.get("/apps/" + app).required("queue").asText()).isEqualTo("root.all");
    weft.start("run", "--memory", "1g", "--", "true").refuses(2, "a container has at most 512 MiB");
  }

  @Test
  void verticlesAnswerOnTheirBus() {
    weft.run("submit", release.example("greetings.yaml"), "--wait");

    assertThat(api.request("greetings", "greet", "Alice")).isEqualTo("hi Alice, number 1");
    assertThat(api.request("greetings", "greet", "Bob")).isEqualTo("hi Bob, number 2");
    weft.run("kill", "greetings");
  }

  @Test
  void aMasterRunsTwoStages() {
    Needs.program("factor");
    weft.run("submit", release.example("primes.yaml"), "--fetch", "primes");

    assertThat(weft.path("primes/sum/0/total")).content().isEqualToIgnoringWhitespace("9592");
  }

  @Test
  void aMasterShufflesBetweenTasksInJava() throws IOException {
    weft.run("submit", release.example("word-count.yaml"), "--fetch", "words");

    // The two source files that the example counts hold the word "import" 30 times.
    assertThat(
            (Files.readString(weft.path("words/reduce/0/counts"))
                    + Files.readString(weft.path("words/reduce/1/counts")))
                .lines())
        .containsOnlyOnce("import 30");
  }

  @Test
  void aMasterRunsAGang() {
    weft.run("submit", release.example("page-rank.yaml"), "--wait");

    assertThat(api.get("/apps/last").required("message").asText()).isEqualTo("ranked 7 pages");
  }

  @Test
  void aMasterRunsAWorkerPool() {
    weft.write(
        "fit-line.yaml",
        """
        master: {jar: '%s', verticle: io.weft.examples.FitLine, config: {workers: 2, shards: 4, rounds: 100}}
        """
            .formatted(release.example("target/examples.jar")));
    weft.run("submit", "fit-line.yaml", "--wait");

    // A hundred steps of gradient descent from y = 0 x + 0 lead to this line.
    assertThat(api.get("/apps/last").required("message").asText())
        .matches("y = 0\\.355769\\d* x \\+ 0\\.617801\\d*");
  }

  private void installPlugin() throws IOException {
    Jars.installExamplePlugin(weft, release.folder(), release.distribution() + "/lib/*");
  }
}
