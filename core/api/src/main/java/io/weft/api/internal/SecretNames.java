package io.weft.api.internal;

import java.util.regex.Pattern;

/** The rule for the names of stored secrets. */
public final class SecretNames {
  private static final Pattern NAME = Pattern.compile("[\\p{L}\\p{N}_][\\p{L}\\p{N}_.-]{0,63}");

  private SecretNames() {}

  /** Returns the name. The error does not repeat it, since it may be a value in the wrong place. */
  public static String check(String name) {
    if (!NAME.matcher(name).matches()) {
      throw new IllegalArgumentException(
          "a stored secret's name takes 1 to 64 letters, digits, '.', '-' or '_'");
    }
    return name;
  }
}
