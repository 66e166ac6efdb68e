package io.weft.api;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** What a task's standard input is, if a client streams it. Any other task's input is empty. */
public enum Stdin {
  /**
   * A pipe. If its client goes before the input's end, the task is stopped once it waits for more.
   */
  PIPE,
  /**
   * A pipe for what a person types. If its client goes before anything was typed, the input is
   * empty and the task goes on.
   */
  KEYBOARD,
  /**
   * A pseudo-terminal, which also takes the task's output. The task begins when its client has
   * attached, and is stopped when that client goes.
   */
  TERMINAL;

  public static Stdin parse(String text) {
    return Stream.of(values())
        .filter(kind -> kind.toString().equals(text.strip()))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException("write one of " + List.of(values())));
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
