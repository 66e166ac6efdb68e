package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.vertx.core.Vertx;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Pids;
import io.weft.it.support.Ports;
import io.weft.it.support.Processes;
import io.weft.it.support.PseudoTerminal;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import io.weft.it.verticles.Echo;
import io.weft.protocol.exec.ExecFrame;
import io.weft.protocol.exec.ExecRequest;
import io.weft.protocol.exec.ExecSocket;
import io.weft.sdk.internal.ApiClient;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** {@code weft exec} in a cluster with TLS. Every command goes through a standby. */
@Tag("slow")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ExecIT {

  private static final List<String> MEMBERS = List.of("rm1", "rm2", "witness");

  private final Weft weft = new Weft();
  private Running node;

  @BeforeAll
  void start() throws IOException {
    weft.run(
        ("init --host 127.0.0.1,127.0.0.1 --witness 127.0.0.1 --cluster exec-%s --port %s")
            .formatted(UUID.randomUUID().toString().substring(0, 8), Ports.freeRange(23))
            .split(" "));
    weft.write(
        "home/nm.yaml",
        Files.readString(weft.path("home/nm.yaml"))
            + "cpus: 8\ncontainers: {spareJvmMemory: 1GiB}\n"
            + Weft.AS_TESTER);
    weft.stopContainersAfterwards(weft.path("home/nm"));
    List<Running> members =
        MEMBERS.stream()
            .map(
                id ->
                    weft.start(
                        "start", id.replaceAll("\\d", ""), "--config", "home/" + id + ".yaml"))
            .toList();
    startNode();
    List<String> urls = members.stream().map(Running::awaitReady).toList();
    assertThat(urls).allMatch(url -> url.startsWith("https:"));
    weft.env.put("WEFT_URL", urls.get(0));
    weft.env.put("WEFT_TOKEN", Files.readString(weft.path("home/rm1/admin.token")).strip());
    JsonNode standby =
        Eventually.gives(
                () ->
                    Api.items(weft.json("cluster", "--json").get("resourceManagers")).stream()
                        .filter(each -> each.get("role").asText().equals("standby"))
                        .toList(),
                standbys -> assertThat(standbys).hasSize(1))
            .get(0);
    weft.env.put("WEFT_URL", urls.get(MEMBERS.indexOf(standby.get("id").asText())));
    weft.write("items", "first.csv\nsecond.csv\nthird.csv\n");
    weft.run("run", "--detach", "--name", "sweep", "--each", "items", "--", "sleep", "600");
    weft.run("exec", "sweep", "task/0", "--", "true");
  }

  @AfterAll
  void stop() throws IOException {
    weft.close();
  }

  @Test
  void aShellOnATerminalIsResizedAndInterruptedAndAudited() {
    PseudoTerminal.start(weft, "exec", "sweep", "task[1]", "-t", "--", "bash", "--norc")
        .type("echo $TERM $WEFT_ITEM $(stty size)\r")
        .awaitText("vt220 second.csv 24 80")
        .resize(50, 132)
        .type("until [ \"$(stty size)\" = '50 132' ]; do sleep 0.05; done; echo re''sized\r")
        .awaitText("resized")
        .type("sh -c 'echo as$0; exec sleep 600' leep\r")
        .awaitText("asleep")
        .type("\003")
        .awaitText("^C")
        .type("exit $(($? + 1))\r")
        .exitsWith(131);

    assertThat(weft.run("audit"))
        .containsPattern("/apps/sweep/exec +app-1 c-\\S+ with a terminal: ..bash...--norc")
        .doesNotContain("WEFT_ITEM");
  }

  @Test
  void dataPassesUnchangedInTheContainersCgroup() throws IOException {
    byte[] data = new byte[3 << 20];
    new Random(1).nextBytes(data);
    Files.write(weft.path("data"), data);

    // The small heap makes the command collect garbage while its session is open.
    Running copy =
        weft.startBehind(
            List.of("sh", "-c", "WEFT_JAVA_OPTS=-Xmn2m exec \"$@\" < data", "sh"),
            "exec",
            "sweep",
            "task/0",
            "--",
            "sh",
            "-c",
            "cat; cat /proc/self/cgroup >&2; exit 3");

    assertThat(Files.mismatch(copy.exitsWith(3).stdout(), weft.path("data"))).isEqualTo(-1);
    long task = tasksOf("sweep").get(0).get("pid").asLong();
    assertThat(copy.err()).isEqualTo(Files.readString(Path.of("/proc/" + task + "/cgroup")));
  }

  @Test
  void whatCannotBeEnteredIsExplained() {
    Running several = weft.start("exec", "sweep", "--", "true");
    Running master = weft.start("exec", "sweep", "master", "--", "true");
    Running noDashes = weft.start("exec", "sweep", "ls");

    several.refuses(2, "3 running containers", "(task[0]: first.csv)", "(task[1]: second.csv)");
    master.refuses(1, "is built into its node");
    noDashes.refuses(2, "after '--'");
  }

  @Test
  void anotherUserIsRefusedAndARevokedTokenEndsItsSession() {
    String own = weft.env.get("WEFT_TOKEN");
    String admin = weft.run("token", "create", "--user", "carol", "--role", "admin").strip();
    weft.env.put("WEFT_TOKEN", weft.run("token", "create", "--user", "bob").strip());
    Running bob = weft.start("exec", "app-1", "task/0", "--", "touch", "bob");
    weft.env.put("WEFT_TOKEN", admin);
    PseudoTerminal carol = sleepOnTerminal("app-1", "task/0");
    weft.env.put("WEFT_TOKEN", own);
    bob.refuses(1, "app-1 belongs to");
    long command = awaitCommand(carol);

    weft.run("token", "revoke", "--user", "carol");

    carol.exitsWith(1).awaitText("weft: lost the connection");
    awaitGone(command);
  }

  @Test
  void aContainerTakesSixteenSessionsAndAnotherOnceOneHasEnded() {
    Vertx vertx = Vertx.vertx();
    try {
      ApiClient api =
          new ApiClient(
              vertx, List.of(URI.create(weft.env.get("WEFT_URL"))), weft.env.get("WEFT_TOKEN"));
      ExecFrame sleep = ExecFrame.start(new ExecRequest(List.of("sleep", "600"), null));
      Supplier<ExecSocket> enter =
          () -> api.exec("sweep", "task/2").onSuccess(socket -> socket.send(sleep)).await();
      List<ExecSocket> open = Stream.generate(enter).limit(16).toList();

      assertThatThrownBy(enter::get).hasMessageContaining("has 16 open sessions");
      open.get(0).abort();
      Eventually.holds(enter::get);
    } finally {
      vertx.close().await();
    }
  }

  @Test
  void aSignalRestoresTheTerminalAndEndsTheCommand() {
    PseudoTerminal terminal = sleepOnTerminal("sweep", "task/0");
    long command = awaitCommand(terminal);

    terminal.signal("TERM").exitsWith(143);

    awaitGone(command);
  }

  @Test
  void anOpenSessionNeitherDelaysNorChangesItsContainersEnd() {
    weft.run(
        "run", "--detach", "--name", "brief", "--", "sh", "-c", weft.awaitFile("end") + "; exit 5");
    PseudoTerminal terminal = sleepOnTerminal("brief", "task");
    awaitCommand(terminal);

    weft.write("end", "");

    terminal.exitsWith(1).awaitText("weft: the container has ended");
    weft.start("wait", "brief").exitsWith(5);
  }

  @Test
  void aVerticleOnASpareJvmHasItsOwnVariablesAlsoUnderTheNextNodeManager() throws IOException {
    weft.deploy("echo", Echo.class, "").exitsWith(0);
    long spare =
        Eventually.gives(
                () -> Processes.spareJvmsIn(weft.path("home/nm")),
                spares -> assertThat(spares).isNotEmpty())
            .get(0);
    weft.run("scale", "echo", "2");
    JsonNode instance = tasksOf("echo").get(1);
    assertThat(instance.get("pid").asLong()).isEqualTo(spare);
    String id = instance.get("id").asText();
    PseudoTerminal open = sleepOnTerminal("echo", id);
    long command = awaitCommand(open);

    node.process().destroyForcibly();
    open.exitsWith(1).awaitText("weft: lost the connection to the node");
    awaitGone(command);
    startNode();

    assertThat(weft.run("exec", "echo", id, "--", "sh", "-c", "echo $WEFT_CONTAINER_ID; pwd"))
        .isEqualTo(id + "\n" + weft.path("home/nm/work").toRealPath() + "/" + id + "/work\n");
  }

  private void startNode() {
    node = weft.start("start", "nm", "--config", "home/nm.yaml");
    node.awaitReady();
  }

  private List<JsonNode> tasksOf(String app) {
    return Api.items(weft.json("status", app, "--json").get("containers")).stream()
        .filter(each -> each.hasNonNull("task"))
        .toList();
  }

  private PseudoTerminal sleepOnTerminal(String app, String container) {
    String script = "trap '' HUP TERM; echo " + Pids.OWN + " sleeps; exec sleep 600";
    return PseudoTerminal.start(weft, "exec", app, container, "-t", "--", "sh", "-c", script);
  }

  private static long awaitCommand(PseudoTerminal terminal) {
    return Pids.onHost(terminal.awaitText(" sleeps").driver().out().split(" sleeps")[0]);
  }

  private static void awaitGone(long pid) {
    Eventually.holds(() -> assertThat(Processes.isRunning(pid)).isFalse());
  }
}
