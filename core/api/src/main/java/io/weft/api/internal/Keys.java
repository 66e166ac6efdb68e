package io.weft.api.internal;

import java.util.Locale;

/** Compares the keys in the files that users write. */
public final class Keys {
  private Keys() {}

  /**
   * Returns the form in which keys are compared: in lower case, and without dashes or underscores.
   */
  public static String plain(String key) {
    return key.strip().toLowerCase(Locale.ROOT).replace("-", "").replace("_", "");
  }
}
