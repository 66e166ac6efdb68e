package io.weft.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.cli.completion.CompletionScript;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The script in a real bash. A small script stands in for the command that lists names. */
class CompletionTest {
  private static final List<String> AWKWARD_NAMES =
      List.of(
          "x$(touch pwned)", "x`touch pwned`", "x y", "x'y", "x\"y", "x\\y", "x!y", "x*", "x;é");

  @TempDir static Path folder;

  @BeforeAll
  static void install() throws IOException {
    Files.writeString(
        folder.resolve("script"), CompletionScript.of(Main.parserFor().getCommandSpec()));
    Files.write(folder.resolve("apps"), AWKWARD_NAMES);
    Files.writeString(Files.createDirectory(folder.resolve("my specs")).resolve("a.yaml"), "");
    Files.writeString(folder.resolve("my notes"), "");
    Path weft =
        Files.writeString(
            folder.resolve("weft"),
            """
            #!/bin/sh
            case $3 in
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
        "status shop x | ^^"
      })
  void eachPlaceOffersWhatBelongsThere(String typed, String offered) throws Exception {
    assertThat(bash("echo \"${COMPREPLY[*]}\"", "./weft " + typed)).containsExactly(offered);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "'", "\""})
  void anyNameIsReadBackAsTheSameText(String quote) throws Exception {
    String readBack =
        "q=$2; for reply in \"${COMPREPLY[@]}\"; do eval \"printf '%s\\n' $q$reply$q\"; done";

    assertThat(bash(readBack, "./weft kill " + quote + "x", quote)).isEqualTo(AWKWARD_NAMES);
    assertThat(folder.resolve("pwned")).doesNotExist();
  }

  @Test
  void whatIsTypedIsNotEvaluated() throws Exception {
    bash("", "./weft logs $(touch\\ pwned) \"`touch pwned`\" --task $(>pwned)");
    bash("", "./weft submit $(>pwned)/");

    assertThat(folder.resolve("pwned")).doesNotExist();
  }

  private static List<String> bash(String afterwards, String... arguments) throws Exception {
    ProcessBuilder builder =
        new ProcessBuilder(
                "bash", "-uc", ". ./script; COMP_LINE=$1; _complete_weft; " + afterwards, "-")
            .directory(folder.toFile())
            .redirectErrorStream(true);
    builder.command().addAll(List.of(arguments));
    Process bash = builder.start();
    List<String> lines = bash.inputReader(UTF_8).lines().toList();
    assertThat(bash.waitFor()).as("%s", lines).isZero();
    return lines;
  }
}
