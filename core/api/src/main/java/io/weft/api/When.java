package io.weft.api;

import java.util.Locale;
import java.util.stream.Stream;

/**
 * After what a group of tasks runs. The choice is made once all the groups that it comes after have
 * ended or were skipped.
 */
public enum When {
  /** Each of the groups in its {@code after} has run and succeeded. */
  SUCCEEDED,
  /** A group has failed that it comes after, directly or through other groups. */
  FAILED,
  /** Whatever became of the groups before it. */
  ALWAYS;

  /**
   * The variable in which a group that may follow a failure finds the names of the earlier groups
   * that failed or were cut short, with a space between them.
   */
  public static final String FAILED_VARIABLE = "WEFT_FAILED";

  /** The most groups that {@link #FAILED_VARIABLE} names. */
  public static final int MAX_FAILED_NAMES = 20;

  /** Reads the word that a spec uses, in any case. */
  public static When parse(String text) {
    return Stream.of(values())
        .filter(each -> each.name().equalsIgnoreCase(text.strip()))
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalArgumentException("'" + text + "' is not succeeded, failed or always"));
  }

  /** Whether such a group can run after a failure. */
  public boolean followsFailure() {
    return this != SUCCEEDED;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
