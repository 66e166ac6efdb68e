package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Sizes;
import io.weft.cluster.host.Disk;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.Held;
import io.weft.it.support.Needs;
import io.weft.it.support.Processes;
import io.weft.it.support.Weft;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** After much work, the daemons hold no more than they did after a little. */
@Tag("soak")
class SoakIT {
  private static final int APPS = 2000;
  private static final int WARM_UP_APPS = 300;
  private static final int AT_ONCE = 20;

  @RegisterExtension final Weft weft = new Weft();

  @Test
  void twentyThousandContainersInTwoThousandAppsLeaveNothingBehind() throws IOException {
    Needs.linux();
    HandMadeCluster cluster = new HandMadeCluster(weft, "keepFinishedApps: 100");
    cluster
        .startNode("a", "cpus: 16\nusers: {runAs: submitter}\nfiles: {maxCache: 1MiB}")
        .awaitReady();
    Api api = cluster.api().as("tenant");
    List<Long> daemons =
        List.of(
            api.get("/cluster").at("/resourceManagers/0/pid").asLong(),
            api.node("a").get("pid").asLong());

    run(api, WARM_UP_APPS);
    List<Held> before = daemons.stream().map(pid -> Held.by(weft, pid)).toList();
    run(api, APPS);
    Eventually.holds(
        Duration.ofMinutes(5),
        () -> assertThat(Disk.list(weft.path("rm/blobs"))).hasSizeLessThanOrEqualTo(100));
    List<Held> after = daemons.stream().map(pid -> Held.by(weft, pid)).toList();

    System.out.println(
        "before: "
            + before
            + "\nafter: "
            + after
            + "\n"
            + weft.exec("du", "-sk", "rm/journal", "rm/blobs", "rm/audit", "a").exitsWith(0).out());
    for (int daemon = 0; daemon < daemons.size(); daemon++) {
      assertThat(after.get(daemon).heapKib())
          .isLessThan(before.get(daemon).heapKib() + (daemon == 0 ? 64 : 8) * 1024);
      assertThat(after.get(daemon).threads())
          .isLessThanOrEqualTo(before.get(daemon).threads() + 20);
      assertThat(after.get(daemon).descriptors())
          .isLessThanOrEqualTo(before.get(daemon).descriptors() + 10);
    }
    assertThat(Processes.cgroupsOf(cluster.name()))
        .allSatisfy(group -> assertThat(group.toFile().listFiles(File::isDirectory)).isEmpty());
    assertThat(
            Stream.of("containers", "logs", "apps", "work/service-share")
                .map(name -> weft.path("a/" + name)))
        .allSatisfy(folder -> assertThat(folder).isEmptyDirectory());
    assertThat(Disk.list(weft.path("a/work"))).hasSize(1);
    assertThat(Disk.list(weft.path("a/cache"))).hasSizeLessThanOrEqualTo(256);
    assertThat(Files.size(weft.path("rm/journal"))).isLessThan(64 * Sizes.MIB);
  }

  private static void run(Api api, int apps) {
    Deque<String> live = new ArrayDeque<>();
    for (int app = 0; app < apps || !live.isEmpty(); app++) {
      if (app < apps) {
        live.add(
            api.submit(
                "tasks: {a: {command: [cp, -v, passwd, share], count: 10, files: ['file:/etc/passwd'], nodeServices: {share: }}}"));
      }
      if (live.size() == AT_ONCE || app >= apps) {
        api.awaitEnd(live.remove(), "SUCCEEDED");
      }
    }
  }
}
