package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.cluster.host.FileOwners;
import io.weft.it.support.Needs;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * The tarball, unpacked read-only under a path with spaces, and run through a link by an ordinary
 * user.
 */
class PackageIT {
  private static final String NAME = "weft-" + System.getProperty("weft.version");
  private static final Path TARBALL = Weft.PROJECT.resolve("target/" + NAME + ".tar.gz");

  @RegisterExtension final Weft weft = new Weft();

  @BeforeEach
  void install() {
    weft.exec(
            "sh",
            "-ec",
            "mkdir 'my opt'; tar -xf \"$0\" -C 'my opt'; chmod -R a-w 'my opt'; ln -s \"my opt/$1/bin/weft\" link",
            TARBALL.toString(),
            NAME)
        .exitsWith(0);
    if (FileOwners.isRoot()) {
      weft.exec("chown", "nobody", ".", "tmp").exitsWith(0);
      weft.prefix.addAll(
          List.of(
              Needs.program("setpriv").toString(),
              "--reuid=nobody",
              "--regid=65534",
              "--clear-groups"));
    }
  }

  @AfterEach
  void allowRemoval() {
    weft.exec("chmod", "-R", "u+w", "my opt").exitsWith(0);
  }

  @Test
  void itIsSmallAndRunsAJob() throws IOException {
    assertThat(Files.size(TARBALL)).isLessThan(45_000_000);
    assertThat(weft.path("my opt/" + NAME + "/LICENSE")).content().contains("Apache License");
    assertThat(quietly("--version")).isEqualTo(NAME.replaceFirst("-", " ") + "\n");
    assertThat(quietly("run", "--", "echo", "hello")).isEqualTo("hello\n");
    start("warm-up").refuses(1, "archives: permission denied");
  }

  @Test
  void aDataFolderThatCannotBeMadeIsNamedWithTheRemedy() {
    weft.write("rm.yaml", "dataDir: my opt/rm");

    start("start", "rm", "--config", "rm.yaml")
        .refuses(1, "my opt/rm: permission denied; create this folder, and give it to the user");
  }

  @Test
  void bashCompletesCommandsAndOptions() {
    String script =
        """
        . "$0"
        finish() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); COMP_LINE="$*"; _complete_weft; echo "${COMPREPLY[@]}"; }
        finish weft depl; finish weft nodes drain --dead""";

    assertThat(
            weft.exec(
                    Needs.program("bash").toString(),
                    "-c",
                    script,
                    "my opt/" + NAME + "/completion/weft.bash")
                .exitsWith(0)
                .out())
        .isEqualTo("deploy\n--deadline\n");
  }

  @Test
  @Tag("slow")
  void onJdk25NoDaemonOrVerticleWarns() {
    Needs.that(System.getenv("JAVA25_HOME") != null, "needs JDK 25 in JAVA25_HOME");
    weft.env.put("JAVA_HOME", System.getenv("JAVA25_HOME"));
    start("dev", "--port", "0", "--processes").awaitReady();

    quietly(
        "deploy",
        "my opt/" + NAME + "/examples/target/examples.jar",
        "--verticle",
        "io.weft.examples.Greeter");

    assertThat(quietly("bus", "request", "examples", "greet", "you"))
        .isEqualTo("hello you, number 1\n");
    assertThat(quietly("logs", "examples")).isEmpty();
    assertThat(List.of("rm.log", "node1.log"))
        .allSatisfy(
            log ->
                assertThat(weft.path("home/dev/" + log))
                    .content()
                    .doesNotContainIgnoringCase("warn"));
  }

  /** Only Weft's own notices may be on standard error. */
  private String quietly(String... args) {
    Running command = start(args).exitsWith(0);
    assertThat(command.err().lines()).allMatch(line -> line.startsWith("weft: "));
    return command.out();
  }

  private Running start(String... args) {
    List<String> command = new ArrayList<>(weft.prefix);
    command.add(weft.path("link").toString());
    command.addAll(List.of(args));
    return weft.exec(command.toArray(String[]::new));
  }
}
