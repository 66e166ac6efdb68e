package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Guest;
import io.weft.it.support.GuestApi;
import io.weft.it.support.SandboxProbe;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Weft under a real systemd, on each version of cgroups. One guest runs at a time. */
@Tag("slow")
class SystemdIT {
  @Nested
  class OnCgroupV1 extends ShippedUnits {
    OnCgroupV1() {
      super("cgroup v1", "systemd.unified_cgroup_hierarchy=0");
    }
  }

  @Nested
  class OnCgroupV2 extends ShippedUnits {
    /** The hogs wait for each other and do not fit one node, so each node gets one. */
    private static final String LIMITS =
        """
        tasks:
          hog:
            command:
              - sh
              - -c
              - touch /var/tmp/hog$WEFT_INDEX; until [ -e /var/tmp/hog0 -a -e /var/tmp/hog1 ]; do sleep 1; done; exec tail /dev/zero
            memory: 64MiB
            cpus: 1.1
            count: 2
          spin: {command: [sh, -c, "while :; do :; done"], cpus: 0.1, cpuCap: true, timeout: 8s, count: 2}
          litter: {command: [sh, -c, "setsid sleep 600 & exit 137"], cpus: 0.5, count: 2}
        """;

    OnCgroupV2() {
      super("cgroup v2", "systemd.unified_cgroup_hierarchy=1");
    }

    @Test
    void aNodeWithoutRootOutlivesTheLogoutAndSaysHowToGetCgroups() {
      String log = startAlicesNode();

      assertThat(log).contains("loginctl enable-linger alice");
      assertThat(api.node("alices").get("isolation").asText()).startsWith("polling");
      runAndStopAlicesNode();
    }

    @Test
    void theNodeOfAUserWhoLingersHasCgroupsWithNoLimitOnAllItsProcesses() {
      guest.sh("loginctl enable-linger alice");
      try {
        startAlicesNode();

        JsonNode node = api.node("alices");
        assertThat(node.get("isolation").asText()).startsWith("cgroup v2");
        String scope = "weft-" + node.get("pid") + ".scope";
        assertThat(guest.sh("cat $(find /sys/fs/cgroup -name " + scope + ")/pids.max"))
            .isEqualTo("max");
        runAndStopAlicesNode();
      } finally {
        guest.sh("loginctl disable-linger alice");
      }
    }

    @Test
    void aNodeThatALogoutWouldKillIsRefusedWithTheRemedy() {
      String setting = "/etc/systemd/logind.conf.d/kill.conf";
      String restart = "; systemctl restart systemd-logind";
      guest.sh("printf '[Login]\\nKillUserProcesses=yes\\n' >" + setting + restart);
      try {
        assertThat(startAlicesNode())
            .contains("kills a user's processes at logout", "loginctl enable-linger alice")
            .doesNotContain("ready");
      } finally {
        guest.sh("rm " + setting + restart);
      }
    }

    @Test
    void limitsHoldOnTwoNodesThatShareOneDelegatedGroup() {
      // The shell stays, so that it is Weft and not systemd that has to remove the groups.
      String script =
          """
          mkdir /sys/fs/cgroup/system.slice/dev.service/shell /sys/fs/cgroup/system.slice/dev.service/weft
          cd /sys/fs/cgroup/system.slice/dev.service
          echo $$ >shell/cgroup.procs
          echo +memory +cpu +pids >cgroup.subtree_control
          sh -c 'echo $$ >/tmp/dev.pid; echo $$ >weft/cgroup.procs; cd /; exec /opt/weft/bin/weft dev --port 7600 --nodes 2 --processes --memory 1GiB --cpus 2'
          touch /tmp/dev.ended
          exec sleep infinity
          """;
      String groups =
          "find /sys/fs/cgroup/system.slice/dev.service/weft -mindepth 1 -type d -printf '%P\\n'";
      guest.sh(
          """
          systemd-run --unit dev -p Delegate=yes -p StandardOutput=file:/tmp/dev.log -E WEFT_HOME=/tmp/home sh -e %s
          until grep -qs ^ready /tmp/dev.log; do systemctl -q is-active dev || { cat /tmp/dev.log; false; }; sleep 1; done
          """
              .formatted(guest.write("dev.sh", script)));
      GuestApi dev = new GuestApi(guest, "http://127.0.0.1:7600", "/tmp/home/dev/rm/admin.token");

      String status =
          guest.sh(
              "WEFT_HOME=/tmp/home JAVA_HOME=/opt/java /opt/weft/bin/weft submit %s --wait >/dev/null 2>&1 || echo $?"
                  .formatted(guest.write("limits.yaml", LIMITS)));

      // The job has the code of its first failure, and a slow guest may end any task first.
      assertThat(status).isIn("137", "124");
      assertThat(Api.field(Api.items(dev.get("/nodes")), "isolation"))
          .containsExactly("cgroup v2", "cgroup v2");
      assertLimitsHeld(dev.tasks("last"));
      assertThat(guest.sh("/busybox ps -o args")).contains("java").doesNotContain("sleep 600");
      assertThat(guest.sh(groups).lines()).hasSize(3).noneMatch(group -> group.contains("/"));
      guest.sh("kill $(cat /tmp/dev.pid); until [ -e /tmp/dev.ended ]; do sleep 0.2; done");
      assertThat(guest.sh(groups)).isEqualTo("weft-daemons");
    }

    @Test
    void aSecondUserFindsNothingOfTheFirstOrOfTheDaemons() {
      SandboxProbe probe = SandboxProbe.with("placement: {labels: [units]}");
      guest.sh(SandboxProbe.MAKE_DEVICES);
      String first = api.as("first").submit(probe.service());
      List<String> files = new ArrayList<>(List.of("/etc/weft/nm.yaml", api.tokenFile()));
      files.addAll(
          Eventually.gives(
              () -> guest.sh(probe.listing("/var/lib/weft/nm")).lines().toList(),
              found -> assertThat(SandboxProbe.namesOf(found)).contains("log")));

      String second = api.as("second").submit(probe.job(files));
      api.awaitEnd(second, "SUCCEEDED");

      assertThat(SandboxProbe.findings(api.output(second))).isEmpty();
      assertThat(SandboxProbe.findings(guest.sh(probe.script(files))))
          .as("what root finds outside the sandbox")
          .contains("process", "daemon", "device", "nm.yaml", "admin.token")
          .containsAll(SandboxProbe.FIRST_USERS_FILES);
      api.kill(first);
    }

    private void assertLimitsHeld(List<JsonNode> tasks) {
      List<JsonNode> hogs = named("hog", tasks);
      assertThat(Api.field(hogs, "cause")).containsExactly("out-of-memory", "out-of-memory");
      assertThat(Api.field(hogs, "node")).containsExactlyInAnyOrder("node1", "node2");
      assertThat(Api.field(hogs, "message"))
          .allMatch(message -> message.matches(".*limit 64 MiB, peak 6\\d.*"));
      assertThat(Api.field(named("spin", tasks), "cause"))
          .containsExactly("timed-out", "timed-out");
      // A cap promises no least share, and a busy host leaves the guest next to none.
      assertThat(named("spin", tasks))
          .allSatisfy(task -> assertThat(LimitsIT.cpusUsedBy(task)).isPositive().isLessThan(0.13));
      assertThat(Api.field(named("litter", tasks), "cause")).containsExactly("exited", "exited");
    }

    private List<JsonNode> named(String name, List<JsonNode> tasks) {
      return tasks.stream().filter(task -> task.at("/task/name").asText().equals(name)).toList();
    }

    /** Returns the node's output, once Alice has logged out and systemd has acted on that. */
    private String startAlicesNode() {
      guest.sh(
          """
          sed 's|^id:.*|id: alices|; s|^dataDir:.*|dataDir: nm|; s|units|alices|' /etc/weft/nm.yaml >/home/alice/nm.yaml
          chown alice /home/alice/nm.yaml; chmod 600 /home/alice/nm.yaml
          """);
      String log =
          guest.login(
              "alice",
              """
              JAVA_HOME=/opt/java nohup /opt/weft/bin/weft start nm --config nm.yaml </dev/null >nm.log 2>&1 &
              echo $! >nm.pid
              while kill -0 $! 2>/dev/null && ! grep -qs ^ready nm.log; do sleep 0.5; done
              cat nm.log
              """);
      Eventually.holds(
          () ->
              assertThat(guest.sh("loginctl show-user alice --value -p State || true"))
                  .doesNotContain("active", "online"));
      return log;
    }

    private void runAndStopAlicesNode() {
      String app =
          api.submit("tasks: {nap: {command: [sleep, '2'], placement: {labels: [alices]}}}");
      Eventually.holds(
          Guest.PATIENCE,
          () ->
              assertThat(
                      api.get("/apps/" + app).get("state").asText().equals("SUCCEEDED")
                          || !alicesNodeRuns())
                  .isTrue());
      assertThat(alicesNodeRuns()).as("the node outlives the logout").isTrue();
      assertThat(Api.field(api.tasks(app), "node")).containsExactly("alices");
      guest.sh("kill $(cat /home/alice/nm.pid)");
      Eventually.holds(() -> assertThat(alicesNodeRuns()).isFalse());
    }

    private boolean alicesNodeRuns() {
      return guest.sh("kill -0 $(cat /home/alice/nm.pid) 2>&1 || true").isEmpty();
    }
  }
}
