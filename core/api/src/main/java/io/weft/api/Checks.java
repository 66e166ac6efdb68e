package io.weft.api;

import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The validation that this package's values share. Messages are written for the user who typed the
 * value.
 */
final class Checks {
  private static final Pattern IDENTIFIER =
      Pattern.compile("[\\p{L}\\p{N}_][\\p{L}\\p{N}_.-]{0,63}");
  private static final long MIN_MEMORY_BYTES = 4 * Sizes.MIB;
  private static final long MIN_MILLI_CPUS = 10;

  private Checks() {}

  static void require(boolean condition, String problem) {
    if (!condition) {
      throw new IllegalArgumentException(problem);
    }
  }

  static void range(String what, long value, long min, long max) {
    if (value < min || value > max) {
      throw new IllegalArgumentException(
          what + " must be from " + min + " to " + max + ", not " + value);
    }
  }

  static String identifier(String what, String value) {
    if (!IDENTIFIER.matcher(value).matches()) {
      throw new IllegalArgumentException(
          what + " takes 1 to 64 letters, digits, '.', '-' or '_', not '" + value + "'");
    }
    return value;
  }

  /** Checks free text that is shown on one line. */
  static void singleLine(String what, String value, int maxLength) {
    if (value.isBlank() || value.length() > maxLength) {
      throw new IllegalArgumentException(
          what + (value.isBlank() ? " is empty" : " is longer than " + maxLength + " characters"));
    }
    // A plain loop, because this check runs on the task's name at every grant.
    for (int index = 0; index < value.length(); index++) {
      if (Character.isISOControl(value.charAt(index))) {
        throw new IllegalArgumentException(what + " holds a control character");
      }
    }
  }

  /**
   * Checks a path inside the working directory, and returns it without a leading {@code ./} or a
   * trailing slash.
   */
  static String relativePath(String what, String written) {
    singleLine(what, written, 1000);
    String path = written.replaceFirst("^(\\./)+", "").replaceFirst("(?<=.)/+$", "");
    require(
        Stream.of(path.split("/", -1)).noneMatch(part -> part.matches("\\.{0,2}")),
        what + " must be a path inside the working directory, not '" + written + "'");
    return path;
  }

  /**
   * Checks a container's size. Below the minimums, the kernel cannot start a process or enforce a
   * cpu cap.
   */
  static void containerSize(Resources size) {
    if (size.memoryBytes() < MIN_MEMORY_BYTES) {
      throw new IllegalArgumentException(
          "memory must be at least 4 MiB, not "
              + Sizes.format(size.memoryBytes())
              + "; give a unit, as in 512MiB");
    }
    require(size.milliCpus() >= MIN_MILLI_CPUS, "cpus must be at least 0.01");
    size.counts().forEach((name, count) -> range(name, count, 0, Resources.MAX_AMOUNT));
  }
}
