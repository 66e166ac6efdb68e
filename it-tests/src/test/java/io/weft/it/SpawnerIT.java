package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.api.Sizes;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.Needs;
import io.weft.it.support.Processes;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import io.weft.it.verticles.Surroundings;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** How a node starts processes: through its spawner, and on JVMs that it has started ahead. */
class SpawnerIT {
  @RegisterExtension final Weft weft = new Weft();

  @Test
  void aTaskOutlivesTheSpawnerAndTheNextTaskGetsAnother() {
    Api api = weft.dev("--cpus", "2");
    Running first =
        weft.start(
            "run",
            "--name",
            "first",
            "--",
            "sh",
            "-c",
            "echo begun; " + weft.awaitFile("go") + "; echo done; exit 3");
    Eventually.holds(() -> assertThat(first.out()).isEqualTo("begun\n"));
    ProcessHandle task =
        ProcessHandle.of(api.awaitRunning("first", 1).get(0).get("pid").asLong()).orElseThrow();

    Processes.crash(task.parent().flatMap(ProcessHandle::parent).orElseThrow().pid());

    assertThat(weft.run("run", "--", "echo", "second")).isEqualTo("second\n");
    weft.write("go", "");
    assertThat(first.exitsWith(3).out()).isEqualTo("begun\ndone\n");
  }

  @Test
  void aTaskInheritsNothingOfTheSpawner() {
    Needs.linux();
    weft.dev();

    assertThat(weft.run("run", "--", "grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status").lines())
        .hasSize(2)
        // The C library keeps the signals from 32 on to itself.
        .allMatch(line -> line.matches("Sig...:\\s+\\w{8}[08]0{7}"));
    assertThat(weft.run("run", "--", "ls", "/proc/self/fd").lines())
        .containsExactly("0", "1", "2", "3");
    weft.write("orphan", "#!/no/such/interpreter\n").toFile().setExecutable(true);
    assertThat(weft.start("run", "--file", "orphan", "--", "./orphan").exitsWith(127).err())
        .contains("cannot run ./orphan, or its interpreter");
  }

  @Test
  @Tag("slow")
  void aSpareJvmServesOneVerticleOfItsOwnUserAndIsAdoptedLikeAnyOther() {
    Needs.linux();
    HandMadeCluster cluster = new HandMadeCluster(weft, "");
    String settings = "memory: 2GiB\ncpus: 4\ncontainers: {spareJvmMemory: 512MiB}";
    Running node = cluster.startNode("a", settings);
    node.awaitReady();
    Api api = cluster.api();
    assertThat(api.node("a").at("/capacity/memoryBytes").asLong()).isEqualTo(1536 * Sizes.MIB);
    weft.deploy("cold", Surroundings.class, "").exitsWith(0);
    long spare = awaitSpares(1).get(0);

    weft.env.put("WEFT_TOKEN", api.as("stranger").token());
    weft.deploy("foreign", Surroundings.class, "").exitsWith(0);
    assertThat(api.ready("foreign").get(0).get("pid").asLong()).isNotEqualTo(spare);
    weft.env.remove("WEFT_TOKEN");
    weft.write("note.txt", "shipped");
    weft.deploy("warm", Surroundings.class, "--file note.txt").exitsWith(0);

    JsonNode warm = api.ready("warm").get(0);
    String id = warm.get("id").asText();
    assertThat(warm.get("pid").asLong()).isEqualTo(spare);
    assertThat(api.request("warm", "env", "WEFT_CONTAINER_ID")).isEqualTo(id);
    assertThat(weft.run("logs", "warm")).isEqualTo("started as " + id + "\n");

    List<Long> unused = new ArrayList<>(awaitSpares(3));
    unused.remove(spare);
    Processes.crash(node.process().pid());
    Eventually.holds(() -> assertThat(unused).noneMatch(Processes::isRunning));
    cluster.startNode("a", settings).awaitReady();
    Eventually.holds(
        () -> assertThat(api.request("warm", "file", "note.txt")).isEqualTo("shipped"));
    assertThat(Api.field(api.tasks("warm"), "id")).containsExactly(id);

    api.killAll();
    Eventually.holds(() -> assertThat(Processes.workingIn(weft.path("a"))).isEmpty());
    Eventually.holds(() -> assertThat(weft.path("a/work")).isDirectoryNotContaining("glob:**/c-*"));
  }

  private List<Long> awaitSpares(int count) {
    return Eventually.gives(
        () -> Processes.spareJvmsIn(weft.path("a")), spares -> assertThat(spares).hasSize(count));
  }
}
