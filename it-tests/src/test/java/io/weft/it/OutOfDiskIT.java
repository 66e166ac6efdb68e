package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.Processes;
import io.weft.it.support.Running;
import io.weft.it.support.SmallDisks;
import io.weft.it.support.Weft;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The node's folder is a file system of 64 MiB, in a mount namespace of the test's own. */
@Tag("faults")
class OutOfDiskIT {
  @RegisterExtension final Weft weft = new Weft();
  private Api api;
  private Running node;

  @Test
  void whoeverFillsTheDiskIsStoppedAndTheOthersGoOn() {
    String bystander =
        api.submit(
            "tasks: {a: {command: [sh, -c, 'head -c 8M /dev/zero >data; truncate -s 9G sparse; %s']}}"
                .formatted(weft.awaitFile("go")));
    api.awaitRunning(bystander, 1);

    for (String opening : List.of("exec >data", "exec >$TMPDIR/data", "exec >data; rm data")) {
      String hog =
          api.submit(
              "tasks: {a: {command: [sh, -c, '%s; head -c 40M /dev/zero; sleep 600']}}"
                  .formatted(opening));
      JsonNode task = api.tasks(api.awaitEnd(hog, "FAILED")).get(0);
      assertThat(task.get("cause").asText()).as(opening).isEqualTo("out-of-disk");
      assertThat(task.get("message").asText()).contains("of its node's disk", "minFreeDisk");
    }

    weft.write("go", "");
    api.awaitEnd(bystander, "SUCCEEDED");
    assertThat(api.tasks(bystander)).hasSize(1);
    api.killAll();
  }

  @Test
  void aJobWhoseSharedDataFillsTheDiskFailsAndTheOthersGoOn() {
    String hog =
        api.submit(
            """
            tasks:
              map: {command: [sh, -c, 'head -c 30M /dev/zero >parts/0'], nodeServices: {share: parts}}
              reduce: {command: [sleep, '600'], after: [map]}
            """);
    Eventually.holds(() -> assertThat(api.tasks(hog)).hasSize(2));

    String bystander =
        api.submit(
            "tasks: {a: {command: [sh, -c, 'head -c 12M /dev/zero >data; %s']}}"
                .formatted(weft.awaitFile("go")));

    api.awaitEnd(hog, "FAILED");
    assertThat(api.get("/apps/" + hog).toString())
        .contains("its shared data held 30 MiB of the disk of a");
    weft.write("go", "");
    api.awaitEnd(bystander, "SUCCEEDED");
    assertThat(api.tasks(bystander)).hasSize(1);
  }

  @Test
  void aTaskWhoseOutputsAndTheirZipFillTheDiskIsStoppedToo() {
    String app =
        api.submit(
            "tasks: {a: {command: [sh, -c, 'head -c 25M /dev/urandom >o; %s'], outputs: [o]}}"
                .formatted(weft.awaitFile("go")));
    api.awaitRunning(app, 1);
    long manager = api.get("/cluster").at("/resourceManagers/0/pid").asLong();
    assertThat(manager).isPositive();

    Processes.signal(manager, "STOP"); // So that the zip stays on the node.
    try {
      weft.write("go", "");
      Eventually.holds(() -> assertThat(node.err()).contains("of its node's disk"));
    } finally {
      Processes.signal(manager, "CONT");
    }

    assertThat(Api.field(api.tasks(api.awaitEnd(app, "FAILED")), "cause"))
        .containsExactly("out-of-disk");
  }

  @Test
  void aLargeVolumeIsNotBlamedForATaskButOneThatGoesOnGrowingIsStopped() {
    api.submit(
        """
        name: store
        services:
          db:
            command: [sh, -c, 'cd "$WEFT_VOLUME_DATA"; head -c 30M /dev/zero >old; %s; head -c 25M /dev/zero >new; sleep 600']
            volumes: [data]
        """
            .formatted(weft.awaitFile("go")));
    Eventually.holds(
        () ->
            assertThat(api.get("/volumes").at("/0/bytes").asLong())
                .isGreaterThanOrEqualTo(30 << 20));

    String hog =
        api.submit("tasks: {a: {command: [sh, -c, 'head -c 15M /dev/zero >data; sleep 600']}}");
    api.awaitEnd(hog, "FAILED");
    assertThat(Api.field(api.tasks("store"), "ready")).containsExactly("true");

    weft.write("go", "");
    Eventually.holds(
        () -> assertThat(Api.field(api.tasks("store"), "cause")).contains("out-of-disk"));
    assertThat(api.get("/volumes").at("/0/bytes").asLong()).isGreaterThanOrEqualTo(30 << 20);
  }

  @BeforeEach
  void startCluster() {
    SmallDisks.mount(weft, 64, "a");
    HandMadeCluster cluster = new HandMadeCluster(weft, "");
    node = cluster.startNode("a", "cpus: 4\nhealth: {minFreeDisk: 24MiB, whenUnhealthy: evict}");
    node.awaitReady();
    api = cluster.api();
  }
}
