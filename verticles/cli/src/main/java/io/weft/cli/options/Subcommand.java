package io.weft.cli.options;

import io.weft.cli.terminal.Terminal;
import io.weft.server.Teardown;
import java.io.IOException;

/**
 * A command of {@code weft}. Picocli fills in the annotated fields, and then {@link #run} is
 * called.
 */
public interface Subcommand {
  /** The help text for the parameter that names an app. */
  String APP = "An app's id, its name, or 'last' for your newest.";

  /** The exit status of a command that has failed for another reason than bad input. */
  int FAILED = 1;

  /**
   * Returns the exit status. An exception becomes one line on standard error. Whatever the command
   * adds to {@code teardown} is stopped when the command ends, and also on a signal.
   */
  int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException;
}
