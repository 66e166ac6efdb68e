package io.weft.journal.storage;

import java.io.IOException;

/** A journal's file does not hold what was written to it. */
public final class CorruptJournalException extends IOException {
  private static final long serialVersionUID = 1;

  CorruptJournalException(String file, long offset, String cause) {
    super(file + " is damaged at byte " + offset + ": " + cause);
  }
}
