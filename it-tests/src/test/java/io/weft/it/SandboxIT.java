package io.weft.it;

import static io.weft.it.support.SandboxProbe.namesOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.cluster.host.FileOwners;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.Needs;
import io.weft.it.support.Nobody;
import io.weft.it.support.Running;
import io.weft.it.support.SandboxProbe;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * What one user's container finds of another's, and of the daemons. Each node has a {@code /dev}, a
 * {@code /tmp} and IPC objects of its own, so that containers without a sandbox leave nothing on
 * the host.
 */
@Tag("slow")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SandboxIT {
  private static final String OWN_HOST =
      """
      dev=$(mktemp -d); mount -t tmpfs -o mode=755 none "$dev"
      cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/fd "$dev"
      mkdir -m 1777 "$dev/shm"; mount --move "$dev" /dev
      mount -t tmpfs none /tmp
      """
          + SandboxProbe.MAKE_DEVICES;

  /** Beside these, each node has its settings and a file in its data folder. */
  private static final List<String> DAEMONS_FILES =
      List.of("node.key", "rm.yaml", "rm/cluster.key", "rm/admin.token", "home/client.yaml");

  /** Whom a node and its containers run as. */
  enum Accounts {
    ONE_FOR_EACH_USER,
    ALL_ROOT,
    ALL_NOBODY
  }

  private final Weft weft = new Weft();
  private final List<Running> nodes = new ArrayList<>();
  private HandMadeCluster cluster;

  @BeforeAll
  void start() throws IOException {
    Needs.that(FileOwners.isRoot(), "needs root");
    Stream.of("bwrap", "unshare", "setpriv").forEach(Needs::program);
    Nobody.give(weft, ".");
    cluster = Nobody.starts(weft, () -> new HandMadeCluster(weft, ""));
    weft.exec("cp", "-p", "rm/cluster.key", "node.key").exitsWith(0);
  }

  @AfterEach
  void stopNodes() {
    cluster.api().killAll();
    nodes.forEach(node -> node.process().destroy());
    nodes.forEach(Running::finish);
    nodes.clear();
  }

  @AfterAll
  void stop() throws IOException {
    weft.close();
  }

  @ParameterizedTest
  @EnumSource
  void aSecondUserFindsNothingThatIsThereToFindWithoutTheSandbox(Accounts accounts) {
    String bare = idOf(accounts, "bare");
    String boxed = idOf(accounts, "boxed");
    start(bare, accounts, false, "");
    start(boxed, accounts, true, "");
    nodes.forEach(Running::awaitReady);

    List<String> control = probe(bare);

    assertThat(control).containsAll(SandboxProbe.OPEN_TO_ALL);
    if (accounts != Accounts.ONE_FOR_EACH_USER) {
      assertThat(control)
          .containsAll(SandboxProbe.FIRST_USERS_FILES)
          .containsAll(namesOf(daemonsFiles(bare)));
    }
    assertThat(probe(boxed)).containsExactly("own-device");

    // The first user's service has ended by now.
    assertThat(sharedMemoryOf(bare)).isNotEmptyDirectory();
    assertThat(sharedMemoryOf(boxed)).isEmptyDirectory();
    assertThat(
            output(
                "ann", "tasks: {t: {command: [ls, -A, /dev/shm, /tmp], %s}}".formatted(on(boxed))))
        .isEqualTo("/dev/shm:\n\n/tmp:\n");
  }

  @Test
  void aNodeThatCannotSandboxSaysSoAndWithoutRootTakesOnlyItsOwnUsersWork() throws IOException {
    String cause = "this host allows no namespaces";
    FileOwners.permit(
        weft.write("bwrap", "#!/bin/sh\necho 'bwrap: " + cause + "' >&2; exit 1\n"), "rwxr-xr-x");
    String broken = "mount --bind bwrap " + Needs.program("bwrap");
    start("root", Accounts.ONE_FOR_EACH_USER, true, broken);
    start("plain", Accounts.ALL_NOBODY, true, broken);
    nodes.forEach(Running::awaitReady);
    String job = "tasks: {t: {command: [echo, ran], %s}}";

    for (String report : List.of(weft.run("nodes"), weft.start("doctor").finish().out())) {
      assertThat(report).containsPattern("root.*" + cause).containsPattern("plain.*" + cause);
    }
    Running onItsHost = weft.startBehind(onOwnHost(broken), "doctor", "--config", "root.yaml");
    assertThat(onItsHost.finish().out()).containsPattern("WARN +sandbox +containers see.*" + cause);
    assertThat(output("ann", job.formatted(on("root")))).isEqualTo("ran\n");

    assertThat(output(Nobody.NAME, job.formatted(on("plain")))).isEqualTo("ran\n");
    HttpResponse<String> refusal =
        cluster.api().as("ann").send("POST", "/apps", job.formatted(on("plain")));
    assertThat(refusal.statusCode()).isEqualTo(400);
    assertThat(refusal.body()).contains("plain takes only the work of nobody", cause);
  }

  /** Starts a node with its id as a label, after a script has made its view of the host. */
  private void start(String id, Accounts accounts, boolean sandbox, String script) {
    String runAs = "runAs: " + (accounts == Accounts.ALL_ROOT ? "root" : "submitter");
    String settings =
        "labels: [%s]\ndevices: {gadget: 2}\n".formatted(id)
            + (sandbox
                ? "users: {%s}".formatted(runAs)
                : "users: {%s, withoutSandbox: everyone}\ncontainers: {sandbox: false}"
                    .formatted(runAs));
    weft.prefix.addAll(onOwnHost(script));
    Supplier<Running> node = () -> cluster.startNode(id, "node.key", settings);
    nodes.add(accounts == Accounts.ALL_NOBODY ? Nobody.starts(weft, node) : node.get());
    weft.prefix.clear();
  }

  /**
   * Returns what the second user finds on a node, once the first user's service has ended again.
   */
  private List<String> probe(String node) {
    SandboxProbe probe = SandboxProbe.with("resources: {gadget: 1}, " + on(node));
    Api first = cluster.api().as("first-on-" + node);
    first.submit(probe.service());
    List<String> files =
        new ArrayList<>(
            Eventually.gives(
                () -> weft.exec("sh", "-c", probe.listing(node)).finish().out().lines().toList(),
                found -> assertThat(namesOf(found)).containsAll(SandboxProbe.FIRST_USERS_FILES)));
    weft.write(node + "/nodes-own", "text");
    files.addAll(daemonsFiles(node));

    List<String> findings = SandboxProbe.findings(output("second", probe.job(files)));

    assertThat(Api.field(first.tasks("first"), "state")).containsExactly("RUNNING");
    first.killOwn();
    return findings;
  }

  private List<String> daemonsFiles(String node) {
    return Stream.concat(DAEMONS_FILES.stream(), Stream.of(node + ".yaml", node + "/nodes-own"))
        .map(name -> weft.path(name).toString())
        .toList();
  }

  private Path sharedMemoryOf(String node) {
    return Path.of("/proc", cluster.api().node(node).get("pid").asText(), "root/dev/shm");
  }

  /** Runs a user's job of one task, which must succeed. */
  private String output(String user, String spec) {
    Api api = cluster.api().as(user);
    String app = api.awaitEnd(api.submit(spec), "SUCCEEDED");
    String task = api.tasks(app).get(0).get("id").asText();
    return api.send("GET", "/apps/" + app + "/containers/" + task + "/logs/stdout", "").body();
  }

  private static List<String> onOwnHost(String script) {
    String all = String.join("\n", OWN_HOST, script, "exec \"$@\"");
    return List.of("unshare", "--mount", "--ipc", "sh", "-ec", all, "sh");
  }

  private static String idOf(Accounts accounts, String kind) {
    return kind + accounts.ordinal();
  }

  private static String on(String node) {
    return "placement: {labels: [" + node + "]}";
  }
}
