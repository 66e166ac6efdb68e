package io.weft.cli.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.Refusal;
import io.weft.protocol.document.SecretFormat;
import io.weft.protocol.logs.LogStream;
import io.weft.server.Teardown;
import java.io.ByteArrayOutputStream;
import java.io.IOException;

/**
 * Reads a secret from standard input: all of a pipe or a file, or one unseen line of a terminal.
 */
public final class SecretInput {
  private static final String SOURCE = "standard input";

  /** Linux drops what is typed beyond this length. */
  private static final int LONGEST_TYPED_LINE = 4095;

  private SecretInput() {}

  public static String read(String name, Terminal terminal, Teardown teardown) throws IOException {
    if (!Stty.hasTerminal()) {
      return SecretFormat.read(SOURCE, System.in.readNBytes(SecretFormat.MAX_BYTES + 1));
    }
    // Java's console is absent if standard output is redirected, and the typing would then show.
    String settings = Stty.run("-g");
    teardown.add(() -> Stty.run(settings));
    Stty.run("-echo");
    terminal.write(LogStream.STDERR, ("Value of " + name + ": ").getBytes(UTF_8));
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    for (int next = System.in.read(); next >= 0 && next != '\n'; next = System.in.read()) {
      line.write(next);
    }
    terminal.write(LogStream.STDERR, new byte[] {'\n'});
    // The rest of a paste must not reach the shell. This mode ends a read after 0.1 s of silence.
    Stty.run("-icanon", "min", "0", "time", "1");
    String rest = new String(System.in.readAllBytes(), UTF_8);
    Stty.run(settings);
    if (!rest.isBlank() || line.size() >= LONGEST_TYPED_LINE) {
      throw Refusal.invalid(
          "a terminal takes only one short line; use 'weft secret set " + name + " < FILE'");
    }
    return SecretFormat.read(SOURCE, line.toByteArray());
  }
}
