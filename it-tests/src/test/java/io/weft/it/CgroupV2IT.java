package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.support.Api;
import io.weft.it.support.Needs;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Two NodeManager processes on a kernel with only cgroup v2. The steps are in {@code scenario.sh}.
 */
@Tag("slow")
class CgroupV2IT {
  private static final Path KERNEL = Weft.PROJECT.resolve("it-tests/target/kernel");
  private static final Path SCRIPTS = Weft.PROJECT.resolve("it-tests/src/test/qemu");

  @RegisterExtension final Weft weft = new Weft();

  @Test
  void limitsHoldOnTwoNodesThatShareOneDelegatedGroup() throws IOException {
    Needs.program("qemu-system-x86_64");
    Needs.program("busybox");
    Needs.that(
        Files.isDirectory(KERNEL), "needs a kernel from " + SCRIPTS.resolve("fetch-kernel.sh"));

    Running guest =
        weft.exec(
                SCRIPTS.resolve("boot.sh").toString(),
                KERNEL.toString(),
                System.getProperty("java.home"),
                Weft.DISTRIBUTION.toString())
            .finish(Duration.ofMinutes(18));

    assertThat(weft.path("cgroups-afterwards")).as("%s", guest).exists();
    assertThat(Api.field(Api.items(Api.parse(saw("nodes.json"))), "isolation"))
        .containsExactly("cgroup v2", "cgroup v2");
    assertThat(Api.field(tasks("hog"), "cause")).containsExactly("out-of-memory", "out-of-memory");
    assertThat(Api.field(tasks("hog"), "node")).containsExactlyInAnyOrder("node1", "node2");
    assertThat(Api.field(tasks("hog"), "message"))
        .allMatch(message -> message.matches(".*limit 64 MiB, peak 6\\d.*"));
    assertThat(Api.field(tasks("spin"), "cause")).containsExactly("timed-out", "timed-out");
    assertThat(tasks("spin"))
        .allSatisfy(task -> assertThat(LimitsIT.cpusUsedBy(task)).isBetween(0.01, 0.13));
    assertThat(Api.field(tasks("litter"), "cause")).containsExactly("exited", "exited");
    assertThat(saw("wait-status")).isEqualTo("137\n");
    assertThat(saw("processes")).contains("java").doesNotContain("sleep 600");
    assertThat(saw("cgroups-while-running").lines())
        .hasSize(3)
        .noneMatch(group -> group.contains("/"));
    assertThat(saw("cgroups-afterwards")).isEqualTo("weft-daemons\n");
  }

  private List<JsonNode> tasks(String name) throws IOException {
    return Api.items(Api.parse(saw("app.json")).get("containers")).stream()
        .filter(container -> container.at("/task/name").asText().equals(name))
        .toList();
  }

  private String saw(String file) throws IOException {
    return Files.readString(weft.path(file));
  }
}
