package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.cluster.host.Disk;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A user runs into the limits on what they may store, and makes room again. */
@Tag("slow")
class StorageIT {
  @RegisterExtension final Weft weft = new Weft();

  @Test
  void outputsPastALimitFailOnceByItsNameAndDeletingMakesRoom() throws IOException {
    HandMadeCluster cluster =
        new HandMadeCluster(weft, "maxUpload: 500KiB\nusers: {maxStorage: 1MiB}");
    cluster.startNode("a", "cpus: 8").awaitReady();
    Api api = cluster.api();

    String large = api.awaitEnd(api.submit(leaving(1, 600_000)), "FAILED");
    assertRefused(api.tasks(large), 1, "'maxUpload'");

    // All six upload at once, and three fit.
    String many = api.awaitEnd(api.submit(leaving(6, 300_000)), "FAILED");
    assertThat(api.tasks(many)).hasSize(6);
    assertRefused(api.tasks(many), 3, "'users.maxStorage'");
    assertThat(weft.run("storage")).contains("888 KiB", "1 MiB", many);

    Api other = api.as("other");
    other.awaitEnd(other.submit(leaving(1, 300_000)), "SUCCEEDED");

    assertThat(weft.start("delete", many).exitsWith(0).err()).contains(many, "was deleted");
    assertThat(Disk.list(weft.path("rm/blobs"))).hasSize(1);
    api.awaitEnd(api.submit(leaving(3, 300_000)), "SUCCEEDED");

    String chatty = api.submit("tasks: {a: {command: [head, -c, '600000', /dev/zero]}}");
    api.awaitEnd(chatty, "SUCCEEDED");
    String log =
        "/apps/%s/containers/%s/logs/stdout"
            .formatted(chatty, api.tasks(chatty).get(0).get("id").asText());
    Eventually.holds(
        () ->
            assertThat(api.send("GET", log + "?limit=1", "").body())
                .contains("were removed", "users.maxStorage"));
  }

  private static String leaving(int tasks, int bytes) {
    return "tasks: {a: {command: [sh, -c, 'head -c %d /dev/urandom >o'], count: %d, outputs: [o], retries: 2}}"
        .formatted(bytes, tasks);
  }

  private static void assertRefused(List<JsonNode> tasks, int count, String setting) {
    assertThat(tasks)
        .filteredOn(task -> task.get("exitCode").asInt() != 0)
        .hasSize(count)
        .allSatisfy(
            task -> {
              assertThat(task.get("cause").asText()).isEqualTo("output-refused");
              assertThat(task.get("message").asText()).contains(setting);
            });
  }
}
