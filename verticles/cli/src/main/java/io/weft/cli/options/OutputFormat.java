package io.weft.cli.options;

import io.weft.cli.terminal.Terminal;
import io.weft.protocol.Codec;
import java.util.function.Function;
import picocli.CommandLine.Option;

/** The option {@code --json}, which chooses between a listing for people and JSON for programs. */
public final class OutputFormat {
  @Option(names = "--json", description = "Print JSON.")
  boolean json;

  public <T> void print(Terminal terminal, T report, Function<T, String> forPeople) {
    terminal.result(json ? Codec.pretty(report) : forPeople.apply(report));
  }

  /**
   * Prints one of a series of reports. In JSON each is one line, so that a program can read them as
   * they come.
   */
  public <T> void printNext(Terminal terminal, T report, Function<T, String> forPeople) {
    terminal.result(json ? Codec.tree(report).toString() : forPeople.apply(report));
  }

  public boolean isJson() {
    return json;
  }
}
