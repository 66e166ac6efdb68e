package io.weft.api.internal;

import java.util.Locale;

/** The keys of the files that users write. */
public final class Keys {
  private Keys() {}

  /** Two keys are the same if this is: letter case, dashes and underscores do not count. */
  public static String plain(String key) {
    return key.strip().toLowerCase(Locale.ROOT).replace("-", "").replace("_", "");
  }
}
