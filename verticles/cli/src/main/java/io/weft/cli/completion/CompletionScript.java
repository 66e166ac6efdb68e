package io.weft.cli.completion;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.stream.Streams;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;

/**
 * Writes the completion script: {@code completion.sh}, with a table of the commands and their
 * arguments. So only names that come from the cluster cost the start of a JVM.
 */
public final class CompletionScript {
  private static final String TABLE = "    # The table of commands goes here.\n";

  private CompletionScript() {}

  public static String of(CommandSpec root) throws IOException {
    try (InputStream script =
        requireNonNull(CompletionScript.class.getResourceAsStream("completion.sh"))) {
      return new String(script.readAllBytes(), UTF_8).replace(TABLE, rows(root));
    }
  }

  private static String rows(CommandSpec command) {
    String path = command.qualifiedName();
    StringBuilder rows = new StringBuilder();
    List<OptionSpec> options =
        command.options().stream().filter(option -> !option.hidden()).toList();
    rows.append(
        row(
            path + ":options",
            words(options.stream().flatMap(option -> Stream.of(option.names())))));
    for (OptionSpec option : options) {
      if (option.arity().min() > 0) {
        Stream.of(option.names())
            .forEach(name -> rows.append(row(path + ":" + name, offer(option))));
      }
    }
    for (PositionalParamSpec parameter : command.positionalParameters()) {
      boolean beforeProgram = parameter.paramLabel().endsWith(" -- COMMAND");
      String place =
          parameter.isMultiValue() && !beforeProgram ? "rest" : "#" + parameter.index().min();
      rows.append(row(path + ":" + place, offer(parameter)));
      if (beforeProgram) {
        rows.append(row(path + ":rest", Candidates.PROGRAMS.toString()));
      }
    }
    if (!command.subcommands().isEmpty()) {
      rows.append(row(path + ":#0", words(command.subcommands().keySet().stream())));
      command.subcommands().values().forEach(child -> rows.append(rows(child.getCommandSpec())));
    }
    return rows.toString();
  }

  private static String offer(ArgSpec argument) {
    if (argument.completionCandidates() != null) {
      return words(Streams.of(argument.completionCandidates()));
    }
    if (argument.paramLabel().contains("|")) {
      return words(Stream.of(argument.paramLabel().split("\\|")));
    }
    Candidates kind = Candidates.of(argument);
    return switch (kind) {
      case NOTHING, FILES, FOLDERS, PROGRAMS -> kind.toString();
      default -> kind.fixed().isEmpty() ? "cluster " + kind : words(kind.fixed().stream());
    };
  }

  private static String words(Stream<?> words) {
    return words.map(String::valueOf).collect(Collectors.joining(" ", "words ", ""));
  }

  private static String row(String key, String offer) {
    return "    '" + key + "') offer='" + offer + "' ;;\n";
  }
}
