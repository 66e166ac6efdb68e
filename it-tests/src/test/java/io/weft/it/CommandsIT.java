package io.weft.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Needs;
import io.weft.it.support.Ports;
import io.weft.it.support.Processes;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** The commands, on one {@code weft dev} that all these tests share. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class CommandsIT {
  private final Weft weft = new Weft();
  private Api api;

  @BeforeAll
  void startCluster() {
    api = weft.dev("--nodes", "2", "--memory", "4GiB", "--cpus", "4");
  }

  @AfterAll
  void stopCluster() throws IOException {
    weft.close();
  }

  @Test
  void argumentsAndVariablesReachTheProcessUnchanged() {
    List<String> texts =
        List.of(
            "it's \"quoted\"",
            "$(touch pwned) `id` $HOME ${user.home}",
            "two\nlines\n",
            "café ☕",
            "",
            " ",
            "@args",
            "--help",
            "--",
            "*",
            "a\\b",
            "010");
    weft.write("args", "not to be read");
    List<String> command =
        new ArrayList<>(
            List.of(
                "run",
                "--env",
                "V=" + String.join("=", texts),
                "--",
                "sh",
                "-c",
                "printf '[%s]' \"$V\" \"$@\"",
                "sh"));
    command.addAll(texts);

    assertThat(weft.run(command.toArray(String[]::new)))
        .isEqualTo("[" + String.join("=", texts) + "][" + String.join("][", texts) + "]");
  }

  @Test
  void aContainerGetsACleanEnvironment() {
    Map<String, String> env =
        weft.run("run", "env")
            .lines()
            .map(line -> line.split("=", 2))
            .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
    JsonNode task = api.tasks("last").get(0);

    assertThat(env)
        .containsEntry("WEFT_APP_ID", api.get("/apps/last").get("id").asText())
        .containsEntry("WEFT_CONTAINER_ID", task.get("id").asText())
        .containsEntry("WEFT_NODE", task.get("node").asText())
        .containsEntry("WEFT_INDEX", "0")
        .containsEntry("WEFT_COUNT", "1")
        .containsEntry("WEFT_ATTEMPT", "1")
        .doesNotContainKeys("WEFT_HOME")
        .hasEntrySatisfying("TMPDIR", own -> assertThat(own).matches(".*/work/c-[-\\d]+/tmp"));
  }

  @Test
  void oneTasksBytesComeThroughUnchanged() throws IOException {
    byte[] bytes = new byte[3_000_001];
    new Random(1).nextBytes(bytes);
    Files.write(weft.path("random.bin"), bytes);

    Running run =
        weft.start(
                "run", "--file", "random.bin", "--", "sh", "-c", "cat random.bin; printf oops >&2")
            .exitsWith(0);

    assertThat(run.stdout()).hasBinaryContent(bytes);
    assertThat(run.err()).isEqualTo("oops");
    assertThat(weft.start("logs", "last").exitsWith(0).stdout()).hasBinaryContent(bytes);
  }

  @Test
  void outputStreamsLiveAndInWholeLines() {
    Running run =
        weft.start(
            "run",
            "-n",
            "2",
            "--",
            "sh",
            "-c",
            "printf 'first\\nhalf '; " + weft.awaitFile("rest") + "; printf $WEFT_INDEX");
    Eventually.holds(() -> assertThat(run.out()).isEqualTo("first\nfirst\n"));
    Running follower = weft.start("logs", "-f", "last");
    Eventually.holds(() -> assertThat(follower.out()).isEqualTo("first\nfirst\n"));

    weft.write("rest", "");

    assertThat(run.exitsWith(0).out().lines())
        .containsExactlyInAnyOrder("first", "first", "half 0", "half 1");
    assertThat(follower.exitsWith(0).out().lines())
        .containsExactlyInAnyOrder("first", "first", "half 0", "half 1");
  }

  @Test
  void runAndWaitExitWithTheTasksOwnCode() {
    weft.start("run", "-n", "3", "--", "sh", "-c", "[ $WEFT_INDEX != 1 ] || exit 42")
        .refuses(42, "task[1] exited with code 42");
    weft.start("wait", "last").refuses(42, "1 of 3 tasks failed");
  }

  @Test
  void aMissingCommandExits127() {
    weft.start("run", "--", "no-such-program").refuses(127, "command not found: no-such-program");
    assertThat(Api.field(api.tasks("last"), "cause")).containsExactly("launch-failed");
  }

  @Test
  void aTimeoutExits124() {
    weft.start("run", "--timeout", "300ms", "--", "sleep", "600")
        .refuses(124, "timed out after 300ms");
    assertThat(Api.field(api.tasks("last"), "cause")).containsExactly("timed-out");
  }

  @Test
  void aTaskThatSignalsItsWholeProcessGroupKeepsItsOutputAndCanStillBeStopped() {
    Needs.program("setsid");
    assertThat(weft.run("run", "--", "sh", "-c", "trap '' TERM; kill 0; echo after"))
        .isEqualTo("after\n");
    weft.start("run", "--timeout", "1s", "--", "sh", "-c", "kill -STOP 0")
        .refuses(124, "timed out");
  }

  @Test
  void aShippedProgramRunsWhileOthersAreBeingStarted() {
    weft.write("program", "#!/bin/sh\n").toFile().setExecutable(true);
    weft.run(
        "run",
        "-n",
        "600",
        "--cpus",
        "0.1",
        "--memory",
        "16MiB",
        "--file",
        "program",
        "--",
        "./program");
    assertThat(api.get("/apps/last").at("/tasks/succeeded").asInt()).isEqualTo(600);
  }

  @Test
  void aFailedTaskIsRetried() {
    assertThat(
            weft.run(
                "run",
                "--retries",
                "2",
                "--",
                "sh",
                "-c",
                "echo $WEFT_ATTEMPT; [ $WEFT_ATTEMPT = 3 ]"))
        .isEqualTo("1\n2\n3\n");
  }

  @Test
  void aSizeThatNoNodeFitsIsRefusedNamingTheLargest() {
    weft.start("run", "--memory", "64GiB", "--", "true").refuses(2, "64 GiB", "node1", "4 GiB");
    weft.start("run", "--resource", "gpu=1", "--", "true").refuses(2, "1 gpu");
  }

  @Test
  void aDetachedAppIsListedShownAndKilledByName() {
    String id =
        weft.run("run", "--detach", "--name", "nap / time", "--queue", "q", "--", "sleep", "600")
            .strip();
    long pid = api.awaitRunning(id, 1).get(0).get("pid").asLong();
    assertThat(ProcessHandle.of(pid).orElseThrow().info().command().orElseThrow())
        .endsWith("sleep");
    assertThat(weft.run("apps")).containsPattern(id + " +nap / time +\\S+ +root.q +RUNNING");

    weft.run("kill", "nap / time");

    assertThat(Processes.isRunning(pid)).isFalse();
    JsonNode status = weft.json("status", id, "--json");
    assertThat(status.get("state").asText()).isEqualTo("KILLED");
    assertThat(status.get("finishedAtMillis").asLong())
        .isGreaterThan(status.get("submittedAtMillis").asLong());
    assertThat(Api.field(Api.items(status.get("containers")), "cause"))
        .containsExactly("killed", "killed");
    assertThat(Api.items(weft.json("apps", "--json")))
        .allMatch(app -> !app.has("containers"))
        .anyMatch(app -> app.get("id").asText().equals(id));
    weft.start("wait", id).refuses(137, "was killed by");
  }

  @Test
  void aSpecRunsItsGroupsInOrderWithFilesFromItsOwnFolder() {
    weft.write("specs/first.sh", "echo first");
    weft.write(
        "specs/two steps.yaml",
        """
        tasks:
          second: {command: [echo, second], after: [first]}
          first: {command: [sh, first.sh], files: [first.sh], count: 2}
        """);

    String id = weft.run("submit", "specs/two steps.yaml", "--wait").strip();

    assertThat(weft.run("logs", id)).isEqualTo("first\nfirst\nsecond\n");
    assertThat(weft.run("status", id)).contains("(two steps)", "SUCCEEDED: 3 of 3 done");
  }

  @Test
  void tabInBashCompletesAnAppsNameAsText() throws IOException {
    Needs.linux();
    Needs.program("script");
    api.awaitEnd(
        api.submit("{name: 'tab $(touch pwned) x', tasks: {a: {command: [echo, it-ran]}}}"),
        "SUCCEEDED");
    weft.write(
        "bashrc",
        "PATH='%s/bin':$PATH; . <(weft completion); PS1=ready:; unset HISTFILE"
            .formatted(Weft.DISTRIBUTION));
    Running bash = weft.exec("script", "-qefc", "exec bash --rcfile bashrc -i", "/dev/null");
    Eventually.holds(() -> assertThat(bash.out()).contains("ready:"));

    bash.process().getOutputStream().write("weft logs tab\t--pre\t; exit\n".getBytes(UTF_8));
    bash.process().getOutputStream().flush();

    assertThat(bash.exitsWith(0).out()).contains("a | it-ran");
    assertThat(weft.path("pwned")).doesNotExist();
  }

  @Test
  @Tag("slow")
  void completionOffersNothingWithoutAClusterThatAnswers() throws IOException {
    try (Weft user = new Weft();
        ServerSocket frozen = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Running without = user.start("completion", "--list", "apps");
      user.env.put("WEFT_URL", "127.0.0.1:" + frozen.getLocalPort());
      Running unanswered = user.start("completion", "--list", "nodes");

      assertThat(List.of(without, unanswered))
          .allSatisfy(each -> assertThat(each.exitsWith(0).out() + each.err()).isEmpty());
    }
  }

  @Test
  void aReaderThatLeavesEndsTheJob() {
    String script = "\"$0\" run -- sh -c 'while echo y; do sleep 0.05; done' | head -n 1";

    Running pipeline =
        weft.exec("sh", "-c", script, Weft.DISTRIBUTION.resolve("bin/weft").toString())
            .exitsWith(0);

    assertThat(pipeline.out() + pipeline.err()).isEqualTo("y\n");
    assertThat(api.get("/apps/last").get("state").asText()).isEqualTo("KILLED");
  }

  @Test
  void aTerminalShowsProgressAndItsCtrlCKillsTheJob() throws IOException {
    Needs.linux();
    Needs.program("script");
    String command =
        "stty cols 40; exec env --default-signal=INT TERM=xterm '"
            + Weft.DISTRIBUTION
            + "/bin/weft' run --no-stdin -- sleep 600";
    Running terminal = weft.exec("script", "-qefc", command, "/dev/null");
    Eventually.holds(
        () ->
            assertThat(terminal.out())
                .containsPattern("\033\\[\\?7l(?=.{39}\033)app-\\d+ RUNNING: 0 of 1 done, 1 run"));

    terminal.process().getOutputStream().write('C' - '@');
    terminal.process().getOutputStream().flush();

    assertThat(StringUtils.substringAfterLast(terminal.exitsWith(130).out(), "RUNNING"))
        .as("wiped")
        .contains("\r\033[K");
    assertThat(api.get("/apps/last").get("state").asText()).isEqualTo("KILLED");
    assertThat(Api.field(api.tasks("last"), "state")).containsExactly("ENDED");
  }

  @Test
  @Tag("slow")
  void aTerminalShowsAnUploadThatHangs() throws IOException {
    Needs.linux();
    Needs.program("script");
    weft.write("venv/lib.py", "");
    try (ServerSocket frozen = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      String command =
          "TERM=xterm WEFT_URL=127.0.0.1:%d exec '%s/bin/weft' run --detach --file venv -- true"
              .formatted(frozen.getLocalPort(), Weft.DISTRIBUTION);

      Running terminal = weft.exec("script", "-qefc", command, "/dev/null");

      Eventually.holds(() -> assertThat(terminal.out()).contains("uploading venv"));
      terminal.process().descendants().forEach(ProcessHandle::destroy);
    }
  }

  @Test
  void aUsersTokenListsAllAppsButManagesOnlyItsOwn() throws IOException {
    Needs.otherUsers(api);
    String theirs = api.submit("tasks: {a: {command: 'true'}}");
    try (Weft user = new Weft()) {
      user.env.put("WEFT_URL", "http://127.0.0.1:" + Ports.free() + "," + api.url());
      user.start("apps").refuses(1, "needs a token");
      user.env.put("WEFT_TOKEN", weft.run("token", "create", "--user", "guest").strip());

      assertThat(user.run("run", "echo", "mine")).isEqualTo("mine\n");
      assertThat(user.run("apps")).contains(theirs, "guest");
      user.start("logs", theirs).refuses(1, "belongs to");
      user.start("token", "create", "--user", "guest", "--role", "admin")
          .refuses(1, "only an administrator");
    }
  }

  @Test
  void aSecondDevOnTheSameHomeIsRefused() {
    weft.startDev().refuses(1, "is in use by process");
    assertThat(Api.field(Api.items(weft.json("nodes", "--json")), "state"))
        .containsExactly("HEALTHY", "HEALTHY");
  }
}
