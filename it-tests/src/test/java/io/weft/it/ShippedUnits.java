package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.cluster.security.KeyFiles;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Guest;
import io.weft.it.support.GuestApi;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.extension.TestExecutionExceptionHandler;

/** What a host's administrator does to the units of {@code config/systemd}, under running work. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class ShippedUnits {
  /**
   * Three ways to meet SIGTERM. None has a retry. The slow one keeps a stopping unit's cgroup
   * there, while the node is already asked to start the other two again.
   */
  private static final String JOB =
      """
      tasks:
        dies: {command: [sh, -c, "%1$s"], %2$s}
        exits: {command: [sh, -c, "trap 'exit 0' TERM; %1$s"], %2$s}
        slow: {command: [sh, -c, "trap 'sleep 3; exit 0' TERM; %1$s"], %2$s}
      """;

  private static final String FLAGS = "/var/lib/flags";

  Guest guest;
  GuestApi api;

  @RegisterExtension
  final TestExecutionExceptionHandler showsTheJournal =
      (test, failure) -> {
        failure.addSuppressed(new AssertionError(guest.sh("journalctl -n 80 -u 'weft-*'")));
        throw failure;
      };

  private final String isolation;
  private final String kernelOption;

  /** A job whose tasks run until the file {@code release} exists. */
  private record Work(String app, String release, List<JsonNode> firstTasks) {}

  ShippedUnits(String isolation, String kernelOption) {
    this.isolation = isolation;
    this.kernelOption = kernelOption;
  }

  @BeforeAll
  void install() throws IOException {
    Guest.checkNeeds();
    guest = new Guest(kernelOption);
    api = new GuestApi(guest, "http://127.0.0.1:7700", "/var/lib/weft/rm/admin.token");
    String key = "key: '" + KeyFiles.newKey().strip() + "'\n";
    // The guest takes longer to start a daemon than a real host does.
    String manager = "dataDir: /var/lib/weft/rm\nnodeTimeout: 5m\nrestartGrace: 5m\n" + key;
    String node = "id: node\ndataDir: /var/lib/weft/nm\ncpus: 4\nlabels: [units]\n" + key;
    guest.sh(
        """
        install -d /etc/weft /var/lib/weft
        install -d -m 1777 %s
        install -d -o weft -m 700 /var/lib/weft/rm
        install -o weft -m 600 %s /etc/weft/rm.yaml
        install -m 600 %s /etc/weft/nm.yaml
        cp /opt/weft/config/systemd/* /etc/systemd/system
        systemctl enable --now weft-rm weft-nm
        """
            .formatted(FLAGS, guest.write("rm.yaml", manager), guest.write("nm.yaml", node)));
    awaitDaemons();
  }

  @AfterAll
  void shutDown() throws IOException {
    if (guest != null) {
      guest.close();
    }
  }

  @Test
  void theDaemonsStopAndRestartUnderRunningTasks() {
    Work work = startWork();

    guest.sh("systemctl restart weft-nm weft-rm");
    awaitDaemons();
    guest.sh("systemctl stop weft-rm; systemctl stop weft-nm; systemctl start weft-rm weft-nm");
    awaitDaemons();

    finishUndisturbed(work);
  }

  @Test
  void reloadsAndOtherUnitsLeaveContainersInTheirCgroups() {
    Work work = startWork();
    List<String> before = cgroupsOf(work.firstTasks());

    for (String unit : List.of("weft-rm", "weft-nm", "weft-containers")) {
      assertThat(guest.sh("systemctl reload " + unit + " || true")).contains("not applicable");
    }
    guest.sh(
        """
        systemctl daemon-reload
        systemd-run --unit other -p CPUShares=512 -p CPUQuota=50% -p BlockIOWeight=100 sleep infinity
        systemctl daemon-reload
        systemctl daemon-reexec
        """);
    assertThat(cgroupsOf(work.firstTasks())).isEqualTo(before);
    guest.sh("systemctl stop other; systemctl daemon-reload");
    assertThat(cgroupsOf(work.firstTasks())).isEqualTo(before);

    finishUndisturbed(work);
  }

  @Test
  void theNodeMendsItsCgroupWhenTheContainersUnitRestarts() {
    Work work = startWork();

    guest.sh("systemctl restart weft-containers");

    finishAfterOneInterruption(work);
    assertThat(guest.sh("journalctl -u weft-containers")).doesNotContain("timed out", "219");
  }

  @Test
  void theNodeIsUnhealthyWhileTheContainersUnitIsStopped() {
    Work work = startWork();

    guest.sh("systemctl stop weft-containers");
    try {
      assertThat(api.awaitNode("node", "UNHEALTHY").get("reason").asText())
          .contains("weft-containers.service is not running; start it");
    } finally {
      guest.sh("systemctl start weft-containers");
    }

    finishAfterOneInterruption(work);
  }

  @Test
  void workThatIsStoppedWithTheNodeRunsAgain() {
    Work work = startWork();

    guest.sh("systemctl stop weft-nm weft-containers; systemctl start weft-nm");
    awaitDaemons();

    finishAfterOneInterruption(work);
  }

  @Test
  void workThatARebootInterruptsRunsAgain() throws IOException {
    Work work = startWork();

    guest.reboot();
    awaitDaemons();

    finishAfterOneInterruption(work);
  }

  /** It reads the settings as needrestart does. */
  @Test
  void libraryUpdatesRestartTheDaemonsButNotTheContainers() {
    String script =
        """
        do $_ for glob '/etc/needrestart/conf.d/*.conf';
        my %rules = %{$nrconf{override_rc}};
        for my $unit (@ARGV) { print "$unit\\n" if !grep { $unit =~ $_ && !$rules{$_} } keys %rules }
        """;
    String units = " weft-rm.service weft-nm.service weft-containers.service";

    assertThat(guest.sh("perl " + guest.write("restarted.pl", script) + units).lines())
        .containsExactly("weft-rm.service", "weft-nm.service");
  }

  /** Waits until the unit's present process has joined. No unit may have needed a second try. */
  private void awaitDaemons() {
    String pid = guest.sh("systemctl show --value -p MainPID weft-nm");
    Eventually.holds(
        Guest.PATIENCE,
        () -> {
          JsonNode node = api.node("node");
          assertThat(node.get("pid").asText()).isEqualTo(pid);
          assertThat(node.get("state").asText()).isEqualTo("HEALTHY");
        });
    assertThat(guest.sh("systemctl show --value -p NRestarts weft-rm weft-nm weft-containers"))
        .matches("0\\s+0\\s+0");
  }

  private Work startWork() {
    String release = FLAGS + "/" + UUID.randomUUID();
    String waiting =
        "touch %1$s.$WEFT_TASK; until [ -e %1$s ]; do sleep 1; done".formatted(release);
    String app =
        api.submit(
            JOB.formatted(waiting, "memory: 32MiB, cpus: 0.1, placement: {labels: [units]}"));
    List<JsonNode> tasks = awaitRunning(app, List.of());
    // The traps are set once the files are there.
    Eventually.holds(() -> guest.sh("ls %1$s.dies %1$s.exits %1$s.slow".formatted(release)));
    return new Work(app, release, tasks);
  }

  private List<JsonNode> awaitRunning(String app, List<JsonNode> ended) {
    List<JsonNode> running =
        Eventually.gives(
            () -> api.running(app),
            tasks -> {
              assertThat(tasks).as(() -> api.get("/apps/" + app).toString()).hasSize(3);
              assertThat(Api.field(tasks, "id")).noneMatch(Api.field(ended, "id")::contains);
            });
    assertThat(api.node("node").get("isolation").asText()).isEqualTo(isolation);
    for (JsonNode task : running) {
      String own = "/system.slice/weft-containers.service/weft-[^/]+/" + task.get("id").asText();
      assertThat(cgroupsOf(List.of(task))).isNotEmpty().allMatch(line -> line.matches(".*:" + own));
    }
    return running;
  }

  /** In the hierarchies that Weft uses. The others are left to systemd. */
  private List<String> cgroupsOf(List<JsonNode> tasks) {
    String pids = String.join(" ", Api.field(tasks, "pid"));
    return guest
        .sh("for pid in " + pids + "; do cat /proc/$pid/cgroup; done")
        .lines()
        .filter(line -> line.matches("\\d+:(|name=systemd|memory|pids|freezer|cpu,cpuacct):.*"))
        .toList();
  }

  private void finishUndisturbed(Work work) {
    finish(work);
    assertThat(Api.field(api.tasks(work.app()), "id"))
        .isEqualTo(Api.field(work.firstTasks(), "id"));
  }

  private void finishAfterOneInterruption(Work work) {
    List<String> second = Api.field(awaitRunning(work.app(), work.firstTasks()), "id");
    finish(work);
    assertThat(api.tasks(work.app()))
        .allSatisfy(
            task ->
                assertThat(task.get("cause").asText())
                    .as("%s", task)
                    .isEqualTo(second.contains(task.get("id").asText()) ? "exited" : "node-lost"));
  }

  private void finish(Work work) {
    guest.sh("touch " + work.release());
    api.awaitEnd(work.app(), "SUCCEEDED");
  }
}
