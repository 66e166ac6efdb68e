package io.weft.protocol.exec;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a session runs.
 *
 * @param command the program and its arguments. With a terminal, none means to attach to the task's
 *     own terminal.
 * @param terminal the terminal to run it on, or null for pipes
 */
public record ExecRequest(List<String> command, @Nullable Terminal terminal) {

  /**
   * A pseudo-terminal.
   *
   * @param type the value of {@code TERM}
   */
  public record Terminal(String type, TerminalSize size) {

    public Terminal {
      if (type == null || size == null || !type.matches("[\\w.+-]{1,64}")) {
        throw new IllegalArgumentException(
            "a terminal needs a size, and a type such as xterm; check TERM");
      }
    }
  }

  public ExecRequest {
    if (command == null
        || (command.isEmpty() && terminal == null)
        || command.stream().anyMatch(word -> word == null || word.indexOf('\0') >= 0)) {
      throw new IllegalArgumentException("a command is a list of one or more words without NUL");
    }
    command = List.copyOf(command);
  }
}
