package io.weft.cli.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.Refusal;
import java.io.IOException;
import java.util.stream.Stream;

/** Reads and changes the settings of the terminal on standard input, which Java cannot do. */
final class Stty {

  private Stty() {}

  static boolean hasTerminal() {
    return System.getProperty("weft.terminals", "").contains("stdin");
  }

  /** Returns what {@code stty} prints. */
  static String run(String... arguments) throws IOException {
    Process process =
        new ProcessBuilder(Stream.concat(Stream.of("stty"), Stream.of(arguments)).toList())
            .redirectInput(ProcessBuilder.Redirect.INHERIT)
            .redirectErrorStream(true)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
    if (process.onExit().join().exitValue() != 0) {
      throw Refusal.failed(
          "cannot set up the terminal (" + output + "); pipe the input in instead");
    }
    return output;
  }
}
