package io.weft.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.cli.options.Subcommand;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/**
 * Holds the manual against the commands' help. {@code -Dupdate} rewrites {@code docs/options.md}.
 */
class OptionsPageTest {
  private static final Path DOCS = Path.of("../../docs");
  private static final String HEAD =
      """
      # Options

      Every [command](commands.md) with its arguments, as `--help` gives them. An option that takes a list may be repeated.
      """;

  @Test
  void thePageIsWhatTheCommandsSayOfThemselves() throws IOException {
    String page = HEAD + commands().map(OptionsPageTest::section).collect(joining());
    if (Boolean.getBoolean("update")) {
      Files.writeString(DOCS.resolve("options.md"), page);
    }
    assertThat(DOCS.resolve("options.md")).as("run this test with -Dupdate").hasContent(page);
  }

  @Test
  void theOverviewHasEveryCommand() throws IOException {
    String overview = Files.readString(DOCS.resolve("commands.md"));
    assertThat(commands())
        .allSatisfy(
            command ->
                assertThat(overview)
                    .containsPattern(
                        "`"
                            + command
                                .qualifiedName()
                                .substring("weft ".length())
                                .replace(" ", " [^ `]*")
                            + "\\b"));
  }

  private static Stream<CommandSpec> commands() {
    return below(Main.parserFor()).filter(command -> command.userObject() instanceof Subcommand);
  }

  private static Stream<CommandSpec> below(CommandLine parent) {
    return parent.getSubcommands().values().stream()
        .flatMap(child -> Stream.concat(Stream.of(child.getCommandSpec()), below(child)));
  }

  private static String section(CommandSpec command) {
    String rows =
        command.args().stream()
            .filter(argument -> !argument.inherited())
            .map(
                argument ->
                    "| %s | %s |\n"
                        .formatted(
                            names(argument).replace("|", "\\|"), text(argument.description())))
            .collect(joining());
    return "\n## `%s`\n\n%s\n%s"
        .formatted(
            command.qualifiedName(),
            text(command.usageMessage().description()),
            rows.isEmpty() ? "" : "\n| Argument | Meaning |\n|---|---|\n" + rows);
  }

  private static String names(ArgSpec argument) {
    if (argument instanceof OptionSpec option) {
      String value = option.arity().max() == 0 ? "" : " " + option.paramLabel();
      return Stream.of(option.names()).map(name -> "`" + name + value + "`").collect(joining(", "));
    }
    return "`" + argument.paramLabel() + "`";
  }

  private static String text(String... lines) {
    return String.join(" ", lines).replace("<", "&lt;").replace("$", "\\$");
  }
}
