package io.weft.nm.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Launch;
import io.weft.protocol.document.ScriptArguments;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PlaceholdersTest {
  private static final String ITEM = "$(id) \"${WEFT_INDEX}\\";
  private static final Map<String, String> ENV =
      Map.of(
          "WEFT_PORT_HTTP",
          "20001",
          "WEFT_INDEX",
          "3",
          "WEFT_TASK",
          "a\"$1",
          "WEFT_ITEM",
          ITEM,
          "HOME",
          "/");

  @Test
  void oneRuleHoldsInCommandEnvAndConfig() throws LaunchFailure {
    String written = "h:${WEFT_PORT_HTTP}/${WEFT_INDEX} ${HOME} ${WEFT_NONE} $${WEFT_INDEX}";
    String filled = "h:20001/3 ${HOME} ${WEFT_NONE} ${WEFT_INDEX}";
    Launch launch =
        Launch.of("echo", written).withEnv("A", written).withSecrets(Map.of("B", written));
    Map<String, String> env = new HashMap<>(ENV);
    env.putAll(launch.env());
    Placeholders placeholders = new Placeholders(env);

    assertThat(placeholders.command(launch)).containsExactly("echo", filled);
    assertThat(placeholders.env(launch))
        .containsEntry("A", filled)
        .containsEntry("B", written)
        .containsEntry("WEFT_ITEM", ITEM);
    assertThat(placeholders.config("{\"a\":\"" + written + "\"}"))
        .isEqualTo("{\"a\":\"" + filled + "\"}");
  }

  @Test
  void inConfigAWholeNumberIsANumberAndTextStaysText() throws LaunchFailure {
    String config =
        """
        {"port":"${WEFT_PORT_HTTP}","url":"h:${WEFT_PORT_HTTP}","task":"${WEFT_TASK}"}""";

    assertThat(new Placeholders(ENV).config(config))
        .isEqualTo(
            """
        {"port":20001,"url":"h:20001","task":"a\\"$1"}""");
  }

  /** Arguments are separated by a bar. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "./fit|--rate=${WEFT_ITEM}",
        "echo|-e|the item is ${WEFT_ITEM}",
        "./fit|-c|conf/${WEFT_ITEM}.yaml",
        "sh|run.sh|--title=about ${WEFT_ITEM}",
        "sh|-c|echo \"$1\"|sh|the ${WEFT_ITEM}",
        "sh|-c|${WEFT_ITEM}",
        "python3|-u|fit.py|-e|run ${WEFT_ITEM}",
        "python3|-m|fit|{\"rate\": ${WEFT_ITEM}}",
        "python3|-c|import sys; print(sys.argv)|--rate=${WEFT_ITEM}",
        "awk|-v|rate=${WEFT_ITEM}|{print rate}"
      })
  void anItemArrivesUnchangedInAnyOtherArgument(String line) throws LaunchFailure {
    List<String> command = ScriptArguments.requireNoPastedItem(split(line));

    assertThat(filled(command)).isEqualTo(split(line.replace(ScriptArguments.ITEM, ITEM)));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sh|-c|echo \"${WEFT_ITEM}\" '${WEFT_INDEX}' $${WEFT_INDEX}",
        "sh|-c|./run-${WEFT_ITEM}",
        "/bin/bash|-euo|pipefail|-c|--|./${WEFT_ITEM}",
        "timeout|5|env|A=b|bash|-lc|./${WEFT_ITEM}",
        "flock|lock|-c|cat \"${WEFT_ITEM}\"",
        "watch|cat \"${WEFT_ITEM}\""
      })
  void aShellsScriptIsLeftToTheShell(String line) throws LaunchFailure {
    assertThat(filled(ScriptArguments.requireNoPastedItem(split(line)))).isEqualTo(split(line));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "python3.11|-W|ignore|-c|print(${WEFT_INDEX}, '${WEFT_ITEM}')",
        "env|perl|-le|print '${WEFT_ITEM}'",
        "node|--eval=console.log('${WEFT_ITEM}')",
        "awk|{print \"${WEFT_ITEM}\"}",
        "sed|s/x/${WEFT_ITEM}/",
        "sqlite3|a.db|select '${WEFT_ITEM}'"
      })
  void anyOtherScriptGetsNoItemAndIsRefusedAtItsSubmit(String line) throws LaunchFailure {
    assertThat(filled(split(line))).isEqualTo(split(line.replace("${WEFT_INDEX}", "3")));
    assertThatThrownBy(() -> ScriptArguments.requireNoPastedItem(split(line)))
        .hasMessageContaining("read the variable WEFT_ITEM");
  }

  @Test
  void aScriptGetsTheFailedGroupsButNoOtherTextUnderTheirName() throws LaunchFailure {
    Launch script = Launch.of("python3", "-c", "print('${WEFT_FAILED}')");
    Launch cleanUp = script.withEnv("WEFT_FAILED", "load fit-2");
    Launch other = script.withEnv("WEFT_FAILED", "it's");

    assertThat(new Placeholders(cleanUp.env()).command(cleanUp)).endsWith("print('load fit-2')");
    assertThat(new Placeholders(other.env()).command(other)).isEqualTo(script.command());
  }

  @Test
  void aLaunchThatSwellsIsRefused() {
    Placeholders placeholders = new Placeholders(Map.of("WEFT_ITEM", "x".repeat(8000)));

    assertThatThrownBy(
            () -> placeholders.command(Launch.of("echo", ScriptArguments.ITEM.repeat(9000))))
        .hasMessageContaining("over the limit of 512 KiB");
  }

  private static List<String> filled(List<String> command) throws LaunchFailure {
    return new Placeholders(ENV).command(Launch.of(command));
  }

  private static List<String> split(String line) {
    return List.of(line.split("\\|"));
  }
}
