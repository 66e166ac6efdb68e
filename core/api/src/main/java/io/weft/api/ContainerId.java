package io.weft.api;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A container's id, written {@code c-2-41}.
 *
 * @param epoch the term of the active ResourceManager that granted the container
 * @param number increases with each grant, across all apps and epochs
 */
public record ContainerId(long epoch, long number) implements Comparable<ContainerId> {
  private static final Pattern FORM = Pattern.compile("c-(\\d{1,18})-(\\d{1,18})");

  public static Optional<ContainerId> parse(String text) {
    Matcher id = FORM.matcher(text);
    return id.matches()
        ? Optional.of(new ContainerId(Long.parseLong(id.group(1)), Long.parseLong(id.group(2))))
        : Optional.empty();
  }

  @Override
  public int compareTo(ContainerId other) {
    return epoch == other.epoch
        ? Long.compare(number, other.number)
        : Long.compare(epoch, other.epoch);
  }

  @Override
  public String toString() {
    return "c-" + epoch + "-" + number;
  }
}
