package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Processes;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** {@code weft dev} from its start to its stop. */
class DevIT {
  @RegisterExtension final Weft weft = new Weft();

  @Test
  @Tag("slow")
  void twelveTasksOnThreeNodesCountTheWordsOfAFile() throws IOException {
    Api api = weft.dev("--nodes", "3", "--processes");
    Files.copy(Weft.PROJECT.resolve("README.md"), weft.path("text.md"));
    weft.write(
        "count.sh", "awk -v i=\"$WEFT_INDEX\" -v n=\"$WEFT_COUNT\" 'NR % n == i' text.md | wc -w");

    String counts =
        weft.run(
            "run", "-n", "12", "--file", "count.sh", "--file", "text.md", "--", "sh", "count.sh");

    int expected =
        Integer.parseInt(weft.exec("sh", "-c", "wc -w <text.md").exitsWith(0).out().strip());
    assertThat(counts).hasLineCount(12);
    assertThat(counts.lines().map(String::strip).mapToInt(Integer::parseInt).sum())
        .isEqualTo(expected)
        .isPositive();
    assertThat(Api.field(api.tasks("last"), "node")).contains("node1", "node2", "node3");
    assertThat(Api.field(Api.items(api.get("/nodes")), "pid")).doesNotHaveDuplicates();
  }

  @Test
  void aSignalStopsEverythingAndTheNextStartHasTheHistory() {
    Running dev = weft.startDev("--processes");
    Api api = weft.apiOf(dev, "home/dev/rm");
    weft.run("run", "--name", "early", "--", "echo", "remembered");
    String sleeper = api.submit("tasks: {a: {command: [sleep, 600]}}");
    JsonNode cluster = weft.json("cluster", "--json");
    List<Long> pids =
        Stream.of(
                api.awaitRunning(sleeper, 1).get(0),
                api.node("node1"),
                cluster.at("/resourceManagers/0"))
            .map(each -> each.get("pid").asLong())
            .toList();

    dev.signal("INT").exitsWith(0);

    assertThat(pids).noneMatch(Processes::isRunning);
    assertThat(Processes.cgroupsOf(cluster.get("name").asText())).isEmpty();
    weft.start("apps").refuses(1, "no cluster is running");

    Api again = weft.dev();
    assertThat(weft.run("logs", "early")).isEqualTo("remembered\n");
    assertThat(again.get("/cluster").get("epoch").asLong())
        .isGreaterThan(cluster.get("epoch").asLong());
    Eventually.holds(
        () ->
            assertThat(Api.field(again.tasks(sleeper), "cause"))
                .containsExactly("node-lost", "null"));
  }
}
