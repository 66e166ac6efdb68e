package io.weft.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Sizes;
import io.weft.it.support.Api;
import io.weft.it.support.PlainTextScan;
import io.weft.it.support.Processes;
import io.weft.it.support.PseudoTerminal;
import io.weft.it.support.ReplicatedCluster;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** The standard input of {@code weft run}, on a replicated cluster. */
@Tag("slow")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class InputIT {
  private static final String FAILS_ONCE = "cksum; test $WEFT_ATTEMPT = 2";

  private final Weft weft = new Weft();
  private ReplicatedCluster cluster;

  @BeforeAll
  void start() {
    cluster = new ReplicatedCluster(weft, null, "witness", 1, "");
  }

  @AfterEach
  void forgetTheUrl() {
    weft.env.remove("WEFT_URL");
    weft.env.remove("WEFT_TOKEN");
  }

  @AfterAll
  void stop() throws IOException {
    try (weft) {
      Optional.ofNullable(cluster).ifPresent(ReplicatedCluster::close);
    }
  }

  @Test
  void aGibibytePassesAStandbyUnchangedAndNoProcessGrows() throws Exception {
    Api standby = cluster.api(cluster.managersBut(cluster.awaitWhole()).get(0));
    weft.env.put("WEFT_URL", standby.url());
    weft.env.put("WEFT_TOKEN", standby.token());
    Running run = weft.start("run", "--", "md5sum");
    List<Long> pids = new ArrayList<>(List.of(run.process().pid()));
    cluster.daemons().forEach(name -> pids.add(cluster.process(name).process().pid()));
    MessageDigest hash = MessageDigest.getInstance("MD5");

    try (OutputStream input = run.process().getOutputStream()) {
      writeRandom(input, 256, hash);
      Processes.supervisorsOf(weft.path("")).forEach(helper -> pids.add(helper.pid()));
      List<Long> warm = pids.stream().map(InputIT::peakBytes).toList();
      writeRandom(input, 768, hash);
      for (int i = 0; i < pids.size(); i++) {
        assertThat(peakBytes(pids.get(i)) - warm.get(i))
            .as("the growth of process %s of %s", i, pids)
            .isLessThan(64 * Sizes.MIB);
      }
    }

    assertThat(run.exitsWith(0).out()).startsWith(HexFormat.of().formatHex(hash.digest()));
  }

  @Test
  void theInputOutlastsATakeoverAndARestartOfItsNode() throws Exception {
    Running run = weft.start("run", "--", "md5sum");
    MessageDigest hash = MessageDigest.getInstance("MD5");

    try (OutputStream input = run.process().getOutputStream()) {
      writeRandom(input, 12, hash);
      List<String> crashed = List.of(cluster.awaitWhole(), "node1");
      cluster.crash(crashed);
      crashed.stream().map(cluster::start).toList().forEach(Running::awaitReady);
      writeRandom(input, 12, hash);
    }

    assertThat(run.exitsWith(0).out()).startsWith(HexFormat.of().formatHex(hash.digest()));
  }

  @Test
  void aRetryGetsAllOfTheInputOrTheJobFails() {
    String small = shell("seq 200000 | cksum").exitsWith(0).out();
    String large = shell("seq 2000000 | tee large | cksum").exitsWith(0).out();
    String retried = "weft run --retries 3 -- sh -c '" + FAILS_ONCE + "'";

    Running kept = shell("seq 200000 | " + retried);
    Running file = shell(retried + " <large");
    Running lost = shell("cat large | " + retried);

    assertThat(kept.exitsWith(0).out()).isEqualTo(small + small);
    assertThat(file.exitsWith(0).out()).isEqualTo(large + large);
    assertThat(lost.exitsWith(1).out()).isEqualTo(large);
    assertThat(lost.err()).contains("needs it from its start", "1 input-lost");
  }

  @Test
  void aTaskTakesNoMoreThanItReads() {
    weft.write("list", "a\nb\nc\n");

    Running early = shell("yes | weft run -- head -1");
    Running file = shell("{ weft run -- sh -c 'read x; echo task $x'; cat; } <list");
    Running declined = shell("cat list | { weft run --no-stdin -- cat; echo left; cat; }");
    Running closed = shell("weft run -- wc -c <&-");

    assertThat(early.exitsWith(0).out()).isEqualTo("y\n");
    assertThat(file.exitsWith(0).out()).isEqualTo("task a\nb\nc\n");
    assertThat(declined.exitsWith(0).out()).isEqualTo("left\na\nb\nc\n");
    assertThat(closed.exitsWith(0).out()).isEqualTo("0\n");
  }

  @Test
  void onlyTheOwnerWritesAndARerunNeverLacksTheInput() throws IOException {
    Api api = cluster.api(cluster.awaitWhole());
    Running idle = weft.start("run", "--name", "idle", "--", "sleep", "1");
    weft.write("lines", "a\nb\n");
    Running unread = shell("weft run --name unread -- sleep 1 <lines");
    Running unstarted = shell("weft run --name unstarted -- no-such-program <lines");
    Running run = weft.start("run", "--name", "fed", "--", "rev");
    api.awaitRunning("fed", 1);
    String app = api.get("/apps/fed").get("id").asText();

    assertThat(
            api.as("other").send("POST", "/apps/" + app + "/stdin?next=end", "theirs").statusCode())
        .isEqualTo(403);
    try (OutputStream input = run.process().getOutputStream()) {
      input.write("private-words\n".getBytes(UTF_8));
    }

    assertThat(run.exitsWith(0).out()).isEqualTo("sdrow-etavirp\n");
    assertThat(PlainTextScan.filesWith("private-words", weft.path("home"))).isEmpty();
    assertThat(api.send("POST", "/apps/fed/rerun", "{}").body())
        .contains("was given standard input");
    idle.exitsWith(0);
    assertThat(api.send("POST", "/apps/idle/rerun", "{}").statusCode()).isEqualTo(200);
    unread.exitsWith(0);
    assertThat(api.send("POST", "/apps/unread/rerun", "{}").statusCode()).isEqualTo(200);
    unstarted.exitsWith(127);
    assertThat(api.send("POST", "/apps/unstarted/rerun", "{}").body())
        .contains("was given standard input");
  }

  @Test
  void aTaskOnATerminalIsResizedAndInterruptedAndGivesItsLastOutputAndCode() {
    PseudoTerminal terminal =
        PseudoTerminal.start(weft, "run", "-t", "--env", "PS1=prompt>", "--", "bash", "--norc");

    terminal.awaitText("prompt>").type("echo $TERM $(stty size)\r").awaitText("vt220 24 80");
    terminal.type("until [ \"$(stty size)\" = '50 132' ]; do sleep 0.1; done; echo $((6*7))wide\r");
    terminal.resize(50, 132).awaitText("42wide");
    terminal
        .type("sh -c 'echo $((6*7))asleep; exec sleep 600'\r")
        .awaitText("42asleep")
        .type("\u0003");
    terminal.awaitText("^C").type("echo code $?; seq 50000; exit 7\r");

    assertThat(terminal.exitsWith(7).driver().out()).contains("code 130", "\n50000\r\n");
  }

  @Test
  void aTaskOnATerminalEndsWithItsClient() {
    Api api = cluster.api(cluster.awaitWhole());

    PseudoTerminal.start(weft, "run", "-t", "--name", "shell", "--", "sh", "-c", "tty; cat")
        .awaitText("/dev/pts/")
        .signal("KILL");

    api.awaitEnd("shell", "FAILED");
    assertThat(Api.field(api.tasks("shell"), "cause")).containsExactly("input-lost");
    assertThat(api.send("POST", "/apps/shell/rerun", "{}").body()).contains("needs a terminal");
  }

  private Running shell(String script) {
    return weft.exec(
        "sh", "-c", "PATH=$0:$PATH; " + script, Weft.DISTRIBUTION.resolve("bin").toString());
  }

  private static void writeRandom(OutputStream input, int mebibytes, MessageDigest hash)
      throws IOException {
    SplittableRandom random = new SplittableRandom(mebibytes);
    byte[] bytes = new byte[1 << 20];
    for (int i = 0; i < mebibytes; i++) {
      random.nextBytes(bytes);
      hash.update(bytes);
      input.write(bytes);
    }
    input.flush();
  }

  private static long peakBytes(long pid) {
    try {
      String status = Files.readString(Path.of("/proc/" + pid + "/status"));
      return 1024 * Long.parseLong(StringUtils.substringBetween(status, "VmHWM:", "kB").strip());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
