package io.weft.api;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An app's id, written {@code app-7}. Numbers rise in the order of submission. */
public record AppId(long number) implements Comparable<AppId> {
  private static final Pattern FORM = Pattern.compile("app-(\\d{1,18})");

  public static Optional<AppId> parse(String text) {
    Matcher id = FORM.matcher(text);
    return id.matches() ? Optional.of(new AppId(Long.parseLong(id.group(1)))) : Optional.empty();
  }

  @Override
  public int compareTo(AppId other) {
    return Long.compare(number, other.number);
  }

  @Override
  public String toString() {
    return "app-" + number;
  }
}
