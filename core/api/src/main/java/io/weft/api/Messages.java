package io.weft.api;

/** Keeps diagnostics, which the journal stores, at a bounded size. */
final class Messages {
  private static final int MAX_LENGTH = 2000;
  private static final String MARK = " [cut]";

  private Messages() {}

  static String shortened(String message) {
    if (message.length() <= MAX_LENGTH) {
      return message;
    }
    int end = MAX_LENGTH - MARK.length();
    return message.substring(0, Character.isLowSurrogate(message.charAt(end)) ? end - 1 : end)
        + MARK;
  }
}
