package io.weft.cli.options;

import io.weft.cli.terminal.Terminal;
import io.weft.server.Teardown;
import java.io.IOException;

/** What a command does, once picocli has filled in its fields. */
public interface Subcommand {
  /** How every command that takes an app describes it. */
  String APP = "An app's id, its name, or 'last' for your newest.";

  /** The exit status of a command that has failed for another reason than bad input. */
  int FAILED = 1;

  /** Returns the exit status. What it adds to {@code teardown} is stopped on a signal too. */
  int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException;
}
