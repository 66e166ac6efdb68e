package io.weft.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.weft.cli.completion.CompletionScript;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The script in a real bash and zsh. A small script stands in for the command that lists names. */
class CompletionTest {
  private static final List<String> AWKWARD_NAMES =
      List.of(
          "x$(touch pwned)", "x`touch pwned`", "x y", "x'y", "x\"y", "x\\y", "x!y", "x*", "x;é");

  /** Types lines into an interactive shell on a terminal, and prints what that shows. */
  private static final String TYPIST =
      """
      zmodload zsh/zpty
      zpty shell $1
      for line in '. ./script' ${@:2} exit; do zpty -w shell $line; done
      zpty -r shell
      """;

  @TempDir static Path folder;

  @BeforeAll
  static void install() throws IOException {
    Files.writeString(
        folder.resolve("script"), CompletionScript.of(Main.parserFor().getCommandSpec()));
    Files.write(folder.resolve("apps"), AWKWARD_NAMES);
    Files.writeString(Files.createDirectory(folder.resolve("my specs")).resolve("a.yaml"), "");
    Files.writeString(folder.resolve("my notes"), "");
    Files.write(
        folder.resolve("secrets"), List.of("secrets", "a!;touch pwned;#", "b!", "c'", "d e"));
    Path weft =
        Files.writeString(
            folder.resolve("weft"),
            """
            #!/bin/sh
            [ "$1" = completion ] || { echo "$*" >>entered; exit; }
            case $3 in
              secrets) cat secrets ;;
              apps) cat apps; echo a:b ;;
              containers | tasks) echo "$3-of-${4#*=}" ;;
              *) echo "$3" ;;
            esac
            """);
    Files.setPosixFilePermissions(weft, PosixFilePermissions.fromString("rwx------"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      value = {
        "lo | logs",
        "nodes dr | drain",
        "nodes drain --dead | --deadline",
        "nodes drain --deadline 5m n | nodes",
        "run --queue q | queues",
        "run --queue=q | queues",
        "run --spread one | one-per-node one-per-rack",
        "run --retry-on 3,out-of-m | 3,out-of-memory",
        "run --memory m | ^^",
        "run -n 2 -- compge | compgen",
        "run cat --queue my\\ n | my\\ notes",
        "usage --by u | user",
        "token create --role m | monitor",
        "move last q | queues",
        "logs a: | b",
        "logs -f --tail 5 'my app' c | containers-of-my\\ app",
        "logs shop --task t | tasks-of-shop",
        "fetch shop a b t | tasks-of-shop",
        "fetch shop --to my | my\\ specs",
        "submit my\\ specs/ | my\\ specs/a.yaml",
        "exec -t shop c | containers-of-shop",
        "exec shop -- compge | compgen",
        "extend a | a:b",
        "apps --state failed,k | failed,killed",
        "apps --user u | users",
        "schedules pause s | schedules",
        "secret delete s | secrets",
        "logs shop > my\\ n | my\\ notes",
        "logs shop >>my\\ n | my\\ notes",
        "secret set a <my\\ n | my\\ notes",
        "logs 2>&1 >out shop c | containers-of-shop",
        "logs '>' c | containers-of-\\>",
        "status shop x | ^^"
      })
  void eachPlaceOffersWhatBelongsThere(String typed, String offered) throws Exception {
    assertThat(bash("echo \"${COMPREPLY[*]}\"", "./weft " + typed)).containsExactly(offered);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "'", "\""})
  void aNameIsOfferedOnlyIfItIsReadBackAsTheSameText(String quote) throws Exception {
    String readBack =
        "q=$2; for reply in \"${COMPREPLY[@]}\"; do eval \"printf '%s\\n' $q$reply$q\"; done";

    assertThat(bash(readBack, "./weft kill " + quote + "x", quote))
        .isEqualTo(
            quote.isEmpty()
                ? List.of("x$(touch pwned)", "x y", "x'y", "x\"y", "x!y", "x*", "x;é")
                : List.of("x y", "x*", "x;é"));
    assertThat(folder.resolve("pwned")).doesNotExist();
  }

  @Test
  void readlineKeepsTheQuoteThatTheUserOpened() throws Exception {
    assertThat(
            type(
                "bash --norc",
                "move x 'q\t",
                "secret delete a\"\t\"",
                "secret delete \"b\t\"",
                "secret delete 'c\t'",
                "secret delete \"d\t",
                "secret delete a\t"))
        .containsExactly(
            "move x queues",
            "secret delete a",
            "secret delete b",
            "secret delete c",
            "secret delete d e",
            "secret delete a!;touch pwned;#");
    assertThat(folder.resolve("pwned")).doesNotExist();
  }

  @Test
  void zshCompletesAndKeepsNamesAsText() throws Exception {
    assertThat(
            type(
                "zsh -f",
                "nodes dr\t",
                "run --queue=q\t",
                "logs shop c\t",
                "submit my\\ n\t",
                "secret delete a\t",
                "secret delete \"a\t",
                "secret delete 'c\t"))
        .containsExactly(
            "nodes drain",
            "run --queue=queues",
            "logs shop containers-of-shop",
            "submit my notes",
            "secret delete a!;touch pwned;#",
            "secret delete a!;touch pwned;#",
            "secret delete c'");
    assertThat(folder.resolve("pwned")).doesNotExist();
  }

  @Test
  void whatIsTypedIsNotEvaluated() throws Exception {
    bash("", "./weft logs $(touch\\ pwned) \"`touch pwned`\" --task $(>pwned)");
    bash("", "./weft submit $(>pwned)/");

    assertThat(folder.resolve("pwned")).doesNotExist();
  }

  /** Types each command's arguments and Enter, and returns the arguments that weft got. */
  private static List<String> type(String shell, String... commands) throws Exception {
    assumeTrue(
        "true".equals(System.getenv("CI"))
            || !run(List.of("sh", "-c", "command -v zsh || true")).isEmpty(),
        "needs the program zsh");
    Path entered = Files.writeString(folder.resolve("entered"), "");
    List<String> typist = new ArrayList<>(List.of("zsh", "-fc", TYPIST, "-", shell));
    Stream.of(commands).forEach(command -> typist.add("./weft " + command));
    run(typist);
    return Files.readAllLines(entered);
  }

  private static List<String> bash(String afterwards, String... arguments) throws Exception {
    List<String> command =
        new ArrayList<>(
            List.of("bash", "-uc", ". ./script; COMP_LINE=$1; _complete_weft; " + afterwards, "-"));
    command.addAll(List.of(arguments));
    return run(command);
  }

  private static List<String> run(List<String> command) throws Exception {
    ProcessBuilder builder =
        new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true);
    builder.environment().putAll(Map.of("HOME", folder.toString(), "TERM", "vt100"));
    Process shell = builder.start();
    List<String> lines = shell.inputReader(UTF_8).lines().toList();
    assertThat(shell.waitFor()).as("%s", lines).isZero();
    return lines;
  }
}
