package io.weft.journal;

import java.io.IOException;

/** A journal's file does not hold what was written to it. */
public final class Damage extends IOException {
  private static final long serialVersionUID = 1;

  Damage(String file, long offset, String cause) {
    super(file + " is damaged at byte " + offset + ": " + cause);
  }
}
